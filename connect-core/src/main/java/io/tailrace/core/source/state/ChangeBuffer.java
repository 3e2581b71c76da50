package io.tailrace.core.source.state;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.EntryWriter;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.spool.Spool;
import io.tailrace.core.spool.SpoolBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One table's changes and descriptions while it owes a copy, in order. */
public final class ChangeBuffer implements AutoCloseable {
  private final SpoolBuffer buffer;
  private final EntryWriter writer;

  ChangeBuffer(Spool spool) {
    buffer = spool.newBuffer();
    writer = new EntryWriter(buffer::add);
  }

  public void add(Change change, Entry.Begin unit) {
    writer.write(new Entry.BackfillWrite(change, unit));
  }

  public void add(Table table, Entry.Begin unit) {
    writer.write(unit);
    writer.write(new Entry.BackfillReshape(table));
  }

  /** Hands over what the copied rows, which are as of a position, do not hold yet. */
  public void drainAfter(Position copied, Consumer<Entry> out) {
    EntryReader reader = new EntryReader();
    AtomicBoolean later = new AtomicBoolean();
    buffer.drain(
        text -> {
          reader.add(text);
          for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
            if (entry instanceof Entry.Begin unit) {
              later.set(unit.position().isAfter(copied));
            } else if (entry instanceof Entry.BackfillWrite held
                ? held.transaction().position().isAfter(copied)
                : later.get()) {
              out.accept(entry);
            }
          }
        });
  }

  @Override
  public void close() {
    buffer.close();
  }
}
