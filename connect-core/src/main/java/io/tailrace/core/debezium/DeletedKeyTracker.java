package io.tailrace.core.debezium;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rows that the source has lost while their table owes a copy. Their deletes leave at once,
 * since a restart forgets what was held back and no later copy removes a row. So nothing older,
 * from the snapshot or from the spool, may bring them back.
 */
final class DeletedKeyTracker {
  private static final Logger LOG = LoggerFactory.getLogger(DeletedKeyTracker.class);
  private static final long MOST_WEIGHT = 32 << 20;
  private static final int KEY_OVERHEAD = 120;

  private final Map<String, Map<TableEventFormat.Key, Position>> byTable = new HashMap<>();
  private long weight;
  private boolean warned;

  /** A key that finds no room is still deleted again at the end of its copy. */
  void add(TableEventFormat table, Row row, Position at) {
    TableEventFormat.Key key = table.keyOf(row);
    if (weight >= MOST_WEIGHT) {
      warnOnce(table);
    } else if (byTable.computeIfAbsent(table.layout().table(), id -> new HashMap<>()).put(key, at)
        == null) {
      weight += weightOf(key);
    }
  }

  /** The source has this row again. */
  void remove(TableEventFormat table, Row row) {
    Map<TableEventFormat.Key, Position> keys = byTable.get(table.layout().table());
    if (keys != null && keys.remove(table.keyOf(row)) != null) {
      weight -= weightOf(table.keyOf(row));
    }
  }

  boolean contains(TableEventFormat table, Row row) {
    Map<TableEventFormat.Key, Position> keys = byTable.get(table.layout().table());
    return keys != null && keys.containsKey(table.keyOf(row));
  }

  /** Up to its position a snapshot knows better: the stream need not have had every change. */
  void forgetUpTo(String table, Position snapshot) {
    Map<TableEventFormat.Key, Position> keys = byTable.get(table);
    if (keys != null) {
      weight -= weightOf(keys);
      keys.values().removeIf(at -> !at.isAfter(snapshot));
      weight += weightOf(keys);
    }
  }

  /** The table's copy has ended, or is void. */
  void forget(String table) {
    Map<TableEventFormat.Key, Position> keys = byTable.remove(table);
    if (keys != null) {
      weight -= weightOf(keys);
    }
  }

  private void warnOnce(TableEventFormat table) {
    if (!warned) {
      warned = true;
      LOG.warn(
          "Too many rows of {} are deleted during its copy to remember them. If the copy is"
              + " interrupted, readers can keep some of them",
          table.layout().label());
    }
  }

  private static long weightOf(Map<TableEventFormat.Key, Position> keys) {
    return keys.keySet().stream().mapToLong(DeletedKeyTracker::weightOf).sum();
  }

  private static long weightOf(TableEventFormat.Key key) {
    return (long) key.values().length() + KEY_OVERHEAD;
  }
}
