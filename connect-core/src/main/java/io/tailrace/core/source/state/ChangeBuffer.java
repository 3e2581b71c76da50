package io.tailrace.core.source.state;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.EntryWriter;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.spool.Spool;
import io.tailrace.core.spool.SpoolBuffer;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A queue, in the spool, of one table's changes and descriptions while its snapshot is pending. */
public final class ChangeBuffer implements AutoCloseable {
  private final SpoolBuffer texts;
  private final EntryWriter writer;
  private final EntryReader reader = new EntryReader();

  // The transactions at the two ends of the queue.
  private Entry.@Nullable Begin newest;
  private Entry.@Nullable Begin oldest;

  private @Nullable Table lastSent;

  ChangeBuffer(Spool spool) {
    texts = spool.newBuffer();
    writer = new EntryWriter(texts::add);
  }

  /** The characters that it holds. */
  public long length() {
    return texts.length();
  }

  /** The last description that has been backfilled, if any. */
  public Optional<Table> lastSentDescription() {
    return Optional.ofNullable(lastSent);
  }

  /** Takes a {@link Entry.Write} or a {@link Entry.BackfillReshape}. */
  void add(Entry entry, Entry.Begin transaction) {
    if (!transaction.equals(newest)) {
      newest = transaction;
      writer.write(transaction);
    }
    writer.write(entry);
  }

  /**
   * Takes out all up to the start of the next transaction, and sends it as backfill.
   *
   * @param rowsAt the snapshot's rows already hold the transactions up to here
   */
  public void sendOldest(Position rowsAt, Consumer<Entry> out) {
    for (Entry entry = next(); entry != null; entry = next()) {
      if (entry instanceof Entry.Begin following) {
        oldest = following;
        return;
      }
      if (!requireNonNull(oldest).position().isAfter(rowsAt)) {
        continue;
      }
      if (entry instanceof Entry.Write write) {
        out.accept(new Entry.BackfillWrite(write.change(), oldest));
      } else if (entry instanceof Entry.BackfillReshape reshape) {
        lastSent = reshape.table();
        out.accept(reshape);
      }
    }
  }

  private @Nullable Entry next() {
    Entry entry = reader.next();
    while (entry == null && texts.length() > 0) {
      reader.add(texts.remove());
      entry = reader.next();
    }
    return entry;
  }

  @Override
  public void close() {
    texts.close();
  }
}
