package io.tailrace.core.sink;

import io.tailrace.core.model.Position;
import org.jspecify.annotations.Nullable;

/**
 * Where one table of the target stands.
 *
 * @param position its rows are the source's as of here; null if they are as of no position. A live
 *     table has also followed the run since
 */
public record TableState(Phase phase, @Nullable Position position) {

  /** What happens to a table's changes. */
  public enum Phase {
    /** They are applied. */
    LIVE,
    /** The source sends none: the table is unlisted, or waits for a copy. */
    FROZEN,
    /** They go to its copy. */
    COPYING,
    /** The source sends them, but some before them are missing. Only a copy mends that. */
    BROKEN,
    /** The table was dropped, or never known. */
    GONE
  }
}
