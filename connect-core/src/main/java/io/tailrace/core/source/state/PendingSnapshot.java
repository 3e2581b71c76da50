package io.tailrace.core.source.state;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.spool.Spool;
import org.jspecify.annotations.Nullable;

/** One attempt at a table's snapshot. An attempt that is aborted is replaced, never reused. */
public final class PendingSnapshot {
  /** In order. Only {@code REQUESTED} can go back, if the database snapshot does not serve. */
  public enum Stage {
    WAITING,
    /** A database snapshot has been requested, or is ahead of the stream. */
    REQUESTED,
    READING,
    /** All rows are in the log. */
    READ,
    /** The stream has yet to pass the source's {@link #head}. */
    AWAITING_STREAM,
    /** Only the backfill is left. */
    READY,
    /** Ended or aborted. */
    OVER
  }

  /** Changes after this position are buffered, so the rows must be as of here or later. */
  public final Position since;

  public final ChangeBuffer buffer;

  /** From {@code READING} on: the position as of which the rows are read, and the table there. */
  public Entry.@Nullable SnapshotBegin begin;

  /** From {@code AWAITING_STREAM} on: the source's head after the last row was read. */
  public @Nullable Position head;

  /** Where the buffered changes of the table's first attempt began. */
  final Position retain;

  // PendingTables indexes these.
  Table table;
  Stage stage = Stage.WAITING;

  PendingSnapshot(Table table, Position since, Position retain, Spool spool) {
    this.table = table;
    this.since = since;
    this.retain = retain;
    this.buffer = new ChangeBuffer(spool);
  }

  public String id() {
    return table.id();
  }

  /** The table as it was last described. */
  public Table table() {
    return table;
  }

  public Stage stage() {
    return stage;
  }
}
