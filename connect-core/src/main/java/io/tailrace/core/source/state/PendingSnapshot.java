package io.tailrace.core.source.state;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.snapshot.SnapshotBatch;
import io.tailrace.core.spool.Spool;
import org.jspecify.annotations.Nullable;

/** One attempt at the copy that a table owes. A void attempt is replaced, never reused. */
public final class PendingSnapshot {
  /** Changes after this position are held back, so the rows must be as of here or later. */
  public final Position since;

  /** Where the first attempt's held-back changes began. */
  final Position retain;

  public final ChangeBuffer held;

  /** The table as it was last described. */
  public Table table;

  /** The snapshot that is to give the rows. */
  public @Nullable SnapshotBatch batch;

  /** The position of the rows, once they are all in the log. */
  public @Nullable Position copiedAt;

  /** The shape that the copy has in the log, from then on. */
  public @Nullable Table copied;

  /** The source's head after the last row was read; the copy ends when the stream is there. */
  public @Nullable Position head;

  PendingSnapshot(Table table, Position since, Position retain, Spool spool) {
    this.table = table;
    this.since = since;
    this.retain = retain;
    this.held = new ChangeBuffer(spool);
  }

  public String id() {
    return table.id();
  }
}
