package io.tailrace.core.debezium;

import io.tailrace.core.debezium.TableEventFormat.RowKey;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Remembers the rows that the source deletes while their table's snapshot is pending. Those deletes
 * are sent at once, since a restart forgets buffered changes and no later snapshot removes a row.
 * So nothing older, from the snapshot or from the buffer, may bring the rows back.
 */
final class DeletedKeyTracker {
  private static final Logger LOG = LoggerFactory.getLogger(DeletedKeyTracker.class);
  private static final long MOST_WEIGHT = 32 << 20;
  private static final int KEY_OVERHEAD = 120;

  private final Map<String, Map<RowKey, Position>> byTable = new HashMap<>();
  private long weight;
  private boolean warned;

  /** Takes note of a change that is being buffered, and returns the delete to send at once. */
  Optional<Change> track(TableEventFormat table, Change change, Position at) {
    Map<RowKey, Position> keys = byTable.get(table.layout().table());
    if (keys != null && !deletes(change)) {
      RowKey written = table.keyOf(TableEventFormat.newRow(change));
      if (keys.remove(written) != null) {
        weight -= weightOf(written);
      }
    }
    Optional<Change> delete = deleteIn(table, change);
    delete.ifPresent(it -> add(table, table.keyOf(it.row()), at));
    return delete;
  }

  /** What is still to be sent of a buffered change, whose row may have been deleted since. */
  Optional<Change> remainderOf(TableEventFormat table, Change buffered) {
    return contains(table, TableEventFormat.newRow(buffered))
        ? deleteIn(table, buffered).filter(delete -> !contains(table, delete.row()))
        : Optional.of(buffered);
  }

  boolean contains(TableEventFormat table, Row row) {
    Map<RowKey, Position> keys = byTable.get(table.layout().table());
    return keys != null && keys.containsKey(table.keyOf(row));
  }

  /** Forgets those of a table's keys that were deleted at such a position. */
  void forget(String table, Predicate<Position> deletedAt) {
    byTable.computeIfPresent(
        table,
        (id, keys) -> {
          weight -= weightOf(keys);
          keys.values().removeIf(deletedAt);
          weight += weightOf(keys);
          return keys.isEmpty() ? null : keys;
        });
  }

  /** A key that finds no room is still deleted again by the backfill. */
  private void add(TableEventFormat table, RowKey key, Position at) {
    if (weight < MOST_WEIGHT) {
      if (byTable.computeIfAbsent(table.layout().table(), id -> new HashMap<>()).put(key, at)
          == null) {
        weight += weightOf(key);
      }
    } else if (!warned) {
      warned = true;
      LOG.warn(
          "Too many rows of {} are deleted during its copy to remember them. If the copy is"
              + " interrupted, readers can keep some of them",
          table.layout().label());
    }
  }

  /** The delete that a change is, or that it begins with if it changes the key. */
  private static Optional<Change> deleteIn(TableEventFormat table, Change change) {
    if (deletes(change)) {
      return Optional.of(change);
    }
    return Optional.ofNullable(change.before())
        .filter(before -> table.changesKey(before, TableEventFormat.newRow(change)))
        .map(before -> Change.of(Operation.DELETE, change.layout(), before));
  }

  private static boolean deletes(Change change) {
    return change.operation() == Operation.DELETE
        || change.operation() == Operation.DELETE_IF_PRESENT;
  }

  private static long weightOf(Map<RowKey, Position> keys) {
    return keys.keySet().stream().mapToLong(DeletedKeyTracker::weightOf).sum();
  }

  private static long weightOf(RowKey key) {
    return (long) key.values().length() + KEY_OVERHEAD;
  }
}
