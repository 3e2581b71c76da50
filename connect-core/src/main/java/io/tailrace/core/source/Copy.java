package io.tailrace.core.source;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.spool.Spool;
import org.jspecify.annotations.Nullable;

/** One attempt at the copy that a table owes. A void attempt is replaced, never reused. */
final class Copy {
  /** Changes after this position are held back, so the rows must be as of here or later. */
  final Position since;

  /** Where the first attempt's held-back changes began. */
  final Position retain;

  final HeldChanges held;

  /** The table as it was last described. */
  Table table;

  /** The snapshot that is to give the rows. */
  @Nullable Batch batch;

  /** The position of the rows, once they are all in the log. */
  @Nullable Position copiedAt;

  /** The shape that the copy has in the log, from then on. */
  @Nullable Table copied;

  /** The source's head after the last row was read; the copy ends when the stream is there. */
  @Nullable Position head;

  Copy(Table table, Position since, Position retain, Spool spool) {
    this.table = table;
    this.since = since;
    this.retain = retain;
    this.held = new HeldChanges(spool);
  }

  String id() {
    return table.id();
  }
}
