package io.tailrace.core.source.state;

import io.tailrace.core.log.LazyMap;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map that gives immutable versions of itself in constant time. An offset follows the end
 * of every table's snapshot, so copying the map for each would be quadratic in tables.
 */
final class VersionedMap<V> {
  private final Map<String, V> current = new TreeMap<>();

  // The present version is an earlier copy, and the edits since.
  private Map<String, V> base = Map.of();
  private @Nullable Edit<V> newest;
  private int edits;
  private Map<String, V> version = base;

  /** A null value stands for a removal. */
  private record Edit<V>(String key, @Nullable V value, @Nullable Edit<V> previous) {}

  @Nullable V get(String key) {
    return current.get(key);
  }

  /** A live view. */
  Set<String> keys() {
    return Collections.unmodifiableSet(current.keySet());
  }

  /** The map as it is now, whatever happens to it later. Any thread may read it. */
  Map<String, V> version() {
    return version;
  }

  void put(String key, V value) {
    current.put(key, value);
    edited(key, value);
  }

  @Nullable V remove(String key) {
    V removed = current.remove(key);
    if (removed != null) {
      edited(key, null);
    }
    return removed;
  }

  private void edited(String key, @Nullable V value) {
    newest = new Edit<>(key, value, newest);
    if (++edits > current.size()) {
      base = new TreeMap<>(current);
      newest = null;
      edits = 0;
    }
    version = replay(base, newest);
  }

  private static <V> Map<String, V> replay(Map<String, V> base, @Nullable Edit<V> newest) {
    return new LazyMap<>(
        () -> {
          Deque<Edit<V>> oldestFirst = new ArrayDeque<>();
          for (Edit<V> edit = newest; edit != null; edit = edit.previous()) {
            oldestFirst.push(edit);
          }
          Map<String, V> map = new TreeMap<>(base);
          oldestFirst.forEach(edit -> map.compute(edit.key(), (key, old) -> edit.value()));
          return map;
        });
  }
}
