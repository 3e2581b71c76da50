package io.tailrace.core.source.state;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import org.jspecify.annotations.Nullable;

/** One try at a table's snapshot. One that is void is replaced, never reused. */
public final class PendingSnapshot {
  /** In order. Only {@code REQUESTED} can go back, if the database snapshot does not serve. */
  public enum Stage {
    WAITING,
    /** A database snapshot has been requested, or is ahead of the stream. */
    REQUESTED,
    /** It is described and will be resumable, and begins when its turn comes. */
    QUEUED,
    READING,
    /** All chunks are in the log. */
    READ,
    /** The stream has yet to pass the source's {@link #head}. */
    AWAITING_STREAM,
    /** It ends with its family, once the stream has passed all rows that were read again. */
    SETTLED,
    /** Ended or void. */
    OVER
  }

  /** The database snapshot must lie here or later. */
  public Position since;

  /** The last transaction whose changes it has left out, so that no exact scan may precede it. */
  public @Nullable Position missed;

  /** An earlier database snapshot has shown that it needs an exact scan, whatever its layouts. */
  public boolean exact;

  /** From {@code AWAITING_STREAM} on: the source's head after the last row was read. */
  public @Nullable Position head;

  // PendingTables indexes these.
  Table table;
  Stage stage = Stage.WAITING;
  @Nullable ResumableSnapshot resumable;

  PendingSnapshot(Table table, Position since) {
    this.table = table;
    this.since = since;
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

  public boolean hasBegun() {
    return stage.compareTo(Stage.READING) >= 0;
  }

  /** Null until it has begun, and if it is exact. */
  public @Nullable ResumableSnapshot resumable() {
    return resumable;
  }
}
