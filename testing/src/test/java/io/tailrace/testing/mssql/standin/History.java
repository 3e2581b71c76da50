package io.tailrace.testing.mssql.standin;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What Change Tracking has recorded about one table since it was last switched on. */
final class History {
  /** One change of one key; the operation is I, U or D. */
  record Change(long version, String operation, List<Object> key) {}

  private final long beginVersion;
  private final List<Change> changes = new ArrayList<>();
  private final NavigableMap<Long, Long> minValidVersionByTick = new TreeMap<>();

  History(long beginVersion) {
    this.beginVersion = beginVersion;
  }

  long beginVersion() {
    return beginVersion;
  }

  synchronized long minValidVersion(long tick) {
    Map.Entry<Long, Long> cleanup = minValidVersionByTick.floorEntry(tick);
    return cleanup == null ? beginVersion : cleanup.getValue();
  }

  synchronized void add(Change change) {
    changes.add(change);
  }

  /** Hides the changes up to a version from readers at this tick or later. */
  synchronized void cleanUp(long version, long tick) {
    minValidVersionByTick.put(tick, Math.max(version, minValidVersion(tick)));
  }

  /** The changes after one version up to another, silently without those cleaned up. */
  synchronized List<Change> between(long after, long upTo, long tick) {
    long floor = Math.max(after, minValidVersion(tick));
    int start = changes.size();
    while (start > 0 && changes.get(start - 1).version() > floor) {
      start--;
    }
    return changes.subList(start, changes.size()).stream()
        .takeWhile(change -> change.version() <= upTo)
        .toList();
  }

  synchronized History copy() {
    History copy = new History(beginVersion);
    copy.changes.addAll(changes);
    copy.minValidVersionByTick.putAll(minValidVersionByTick);
    return copy;
  }
}
