package io.tailrace.core.sink;

import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.TableException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the next attempt at a log leaves out, so that it gets past the failure of the last one: a
 * table that cannot be mirrored, and work that a {@link Lookahead} has found to be needless. A
 * table that misses anything this way is broken until its next snapshot, so a wrong guess is never
 * silent.
 *
 * <p>Nothing here is stored. A new task meets the same failures, and makes the same plan.
 */
public final class SkipPlan {
  private final Map<String, Exclusion> exclusions = new HashMap<>();

  /** For each table, the latest known point at which the source replaces or drops its rows. */
  private final Map<String, LogPoint> superseded = new HashMap<>();

  /** Where the latest known run begins that takes a snapshot of every table. */
  private @Nullable Progress freshStart;

  private @Nullable Progress skipTo;

  /** A table takes no entry up to this point. */
  private record Exclusion(LogPoint until, String cause) {}

  /**
   * Extends the plan to get past a failure. Returns false if nothing is left to try.
   *
   * @param at the last entry that had been begun
   */
  public boolean planAround(Exception failure, LogPoint at) {
    if (failure instanceof TableException first && exclude(first, at)) {
      for (Throwable more : first.getSuppressed()) {
        if (more instanceof TableException other) {
          exclude(other, at);
        }
      }
      return true;
    }
    // The last resort, since the drops and renames in between are lost too.
    if (freshStart != null && freshStart.nextOffset() > at.offset() && !freshStart.equals(skipTo)) {
      skipTo = freshStart;
      return true;
    }
    return false;
  }

  private boolean exclude(TableException failure, LogPoint at) {
    List<String> tables =
        failure.tables().stream()
            .filter(table -> cause(table, at).isEmpty())
            .filter(
                table -> failure.breaksTables() || superseded.getOrDefault(table, at).isAfter(at))
            .toList();
    String cause =
        failure.breaksTables()
            ? String.valueOf(failure.getMessage())
            : "Its changes are passed over, since the source has copied, dropped or unselected it"
                + " later in the log.";
    tables.forEach(table -> exclusions.put(table, new Exclusion(at, cause)));
    return !tables.isEmpty();
  }

  /** Why the table may not take the entry at this point. */
  Optional<String> cause(String table, LogPoint at) {
    return Optional.ofNullable(exclusions.get(table))
        .filter(exclusion -> !at.isAfter(exclusion.until()))
        .map(Exclusion::cause);
  }

  /** The tables that may not take the entries after this point, with their causes. */
  Map<String, String> causes(LogPoint from) {
    exclusions.values().removeIf(exclusion -> from.isAfter(exclusion.until()));
    Map<String, String> causes = new HashMap<>();
    exclusions.forEach((table, exclusion) -> causes.put(table, exclusion.cause()));
    return causes;
  }

  /** Where an attempt begins on a target with this progress. */
  Progress from(Progress stored) {
    if (skipTo == null || skipTo.nextOffset() <= stored.nextOffset()) {
      return stored;
    }
    return new Progress(
        skipTo.nextOffset(),
        skipTo.runs(),
        skipTo.sequence(),
        "The frames before offset %d were passed over for a copy of every table, which has not come."
            .formatted(skipTo.nextOffset()),
        stored.history(),
        skipTo.rivals());
  }

  void supersede(String table, LogPoint at) {
    superseded.merge(table, at, (known, found) -> found.isAfter(known) ? found : known);
  }

  void startAfresh(Progress before) {
    freshStart = before;
  }
}
