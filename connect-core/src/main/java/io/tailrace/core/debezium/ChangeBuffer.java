package io.tailrace.core.debezium;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.EntryWriter;
import io.tailrace.core.spool.Spool;
import io.tailrace.core.spool.SpoolBuffer;
import java.util.function.Consumer;

/**
 * The changes of a table without a key, in the spool until its snapshot ends. A reader could not
 * tell which of the snapshot's rows they concern before it has them all.
 */
final class ChangeBuffer implements AutoCloseable {
  private final SpoolBuffer texts;
  private final EntryWriter writer;

  ChangeBuffer(Spool spool) {
    texts = spool.newBuffer();
    writer = new EntryWriter(texts::add);
  }

  void add(Entry.BackfillWrite write) {
    writer.write(write);
  }

  /** Hands over all changes, the oldest first. */
  void drain(Consumer<Entry.BackfillWrite> out) {
    EntryReader reader = new EntryReader();
    texts.drain(
        text -> {
          reader.add(text);
          for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
            out.accept((Entry.BackfillWrite) entry);
          }
        });
  }

  @Override
  public void close() {
    texts.close();
  }
}
