package io.tailrace.core.sink.api;

import io.tailrace.core.model.Position;
import org.jspecify.annotations.Nullable;

/**
 * The state of one table on the target. It is stored, so the phases keep their names.
 *
 * @param position its rows are the source's as of here; null if they are as of no position. A live
 *     table has also followed the run since
 * @param cause why it broke, if not by a gap in the log; it is kept until a snapshot begins
 * @param snapshot the one that it is {@link Phase#COPYING}, or else the resumable one that its rows
 *     come from. Null for an exact snapshot that the first release began
 */
public record TableState(
    Phase phase,
    @Nullable Position position,
    @Nullable String cause,
    @Nullable SnapshotState snapshot) {
  public TableState(Phase phase, @Nullable Position position) {
    this(phase, position, null, null);
  }

  public TableState(Phase phase, @Nullable Position position, @Nullable String cause) {
    this(phase, position, cause, null);
  }

  public TableState with(@Nullable SnapshotState next) {
    return new TableState(phase, position, cause, next);
  }

  /** Whether it is {@link Phase#COPYING}, and its snapshot is in this stage. */
  public boolean isIn(SnapshotState.Stage stage) {
    return phase == Phase.COPYING
        && stage == (snapshot == null ? SnapshotState.Stage.READING : snapshot.stage());
  }

  /** What happens to a table's changes. */
  public enum Phase {
    /** They are applied. */
    LIVE,
    /** The source sends none: the table is not selected, or its snapshot is pending. */
    FROZEN,
    /** They are queued for the staging table of its snapshot. */
    COPYING,
    /** Some are missing, or the table cannot be mirrored. A snapshot revives it. */
    BROKEN,
    /** The table was dropped, or never known. */
    GONE
  }
}
