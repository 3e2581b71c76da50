package io.tailrace.core.sink;

import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The state of every table, and what has changed since the target's last commit. A commit costs
 * only as much as has changed.
 */
final class TableStateCache {
  private static final TableState UNKNOWN = new TableState(Phase.GONE, null);

  private final Map<String, TableState> committed;
  private final Set<String> broken = new TreeSet<>();

  /** Replaced rather than cleared, which would take as long as it was ever large. */
  private Map<String, TableState> changed = new HashMap<>();

  /** Takes the map over, and keeps it up to date. */
  TableStateCache(Map<String, TableState> stored) {
    committed = stored;
    Map.copyOf(stored).forEach(this::store);
  }

  TableState of(String table) {
    TableState state = changed.get(table);
    return state != null ? state : committed.getOrDefault(table, UNKNOWN);
  }

  void set(String table, TableState state) {
    if (!state.equals(of(table))) {
      changed.put(table, state);
    }
  }

  /** A new set, of all tables that have a state. */
  Set<String> ids() {
    Set<String> ids = new TreeSet<>(committed.keySet());
    ids.addAll(changed.keySet());
    return ids;
  }

  Map<String, TableState> changes() {
    return Collections.unmodifiableMap(changed);
  }

  /** Sorted, and as of the last commit. */
  Set<String> broken() {
    return Collections.unmodifiableSet(broken);
  }

  void commit() {
    changed.forEach(this::store);
    changed = new HashMap<>();
  }

  void rollback() {
    changed = new HashMap<>();
  }

  private void store(String table, TableState state) {
    committed.compute(table, (id, before) -> state.phase() == Phase.GONE ? null : state);
    if (state.phase() == Phase.BROKEN) {
      broken.add(table);
    } else {
      broken.remove(table);
    }
  }
}
