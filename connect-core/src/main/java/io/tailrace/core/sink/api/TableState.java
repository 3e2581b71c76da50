package io.tailrace.core.sink.api;

import io.tailrace.core.model.Position;
import org.jspecify.annotations.Nullable;

/**
 * Where one table of the target stands.
 *
 * @param position its rows are the source's as of here; null if they are as of no position. A live
 *     table has also followed the run since
 * @param cause why it broke, if not by a gap in the log; it is kept until a copy begins
 */
public record TableState(Phase phase, @Nullable Position position, @Nullable String cause) {
  public TableState(Phase phase, @Nullable Position position) {
    this(phase, position, null);
  }

  /** What happens to a table's changes. */
  public enum Phase {
    /** They are applied. */
    LIVE,
    /** The source sends none: the table is unlisted, or waits for a copy. */
    FROZEN,
    /** They go to its copy. */
    COPYING,
    /** Some are missing, or the table cannot be mirrored. Only a copy mends that. */
    BROKEN,
    /** The table was dropped, or never known. */
    GONE
  }
}
