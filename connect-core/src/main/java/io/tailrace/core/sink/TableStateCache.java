package io.tailrace.core.sink;

import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The state of every table, and what has changed of it since the target's last commit. */
final class TableStateCache {
  private static final TableState UNKNOWN = new TableState(Phase.GONE, null);

  private final Map<String, TableState> committed;
  private final Map<String, TableState> changed = new HashMap<>();
  private Set<String> broken;

  TableStateCache(Map<String, TableState> stored) {
    committed = new HashMap<>(stored);
    broken = findBroken();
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

  Set<String> known() {
    Set<String> known = new TreeSet<>(committed.keySet());
    known.addAll(changed.keySet());
    return known;
  }

  boolean hasChanges() {
    return !changed.isEmpty();
  }

  Map<String, TableState> changes() {
    return Map.copyOf(changed);
  }

  /** As of the last commit. */
  Set<String> broken() {
    return broken;
  }

  void commit() {
    if (!changed.isEmpty()) {
      committed.putAll(changed);
      committed.values().removeIf(state -> state.phase() == Phase.GONE);
      changed.clear();
      broken = findBroken();
    }
  }

  void rollback() {
    changed.clear();
  }

  private Set<String> findBroken() {
    return committed.entrySet().stream()
        .filter(table -> table.getValue().phase() == Phase.BROKEN)
        .map(Map.Entry::getKey)
        .collect(Collectors.toUnmodifiableSet());
  }
}
