package io.tailrace.core.source.state;

import java.util.HashSet;
import java.util.Set;

/** The keys that the stream has changed since the read of a chunk began, as far as they fit. */
public final class ChangedKeys {
  /** Shared by the threads, each of which may have two chunks under way. */
  private static final long MOST_WEIGHT = 16 << 20;

  private static final int KEY_OVERHEAD = 90;

  private final Set<String> keys = new HashSet<>();
  private long room;

  public ChangedKeys(int threads) {
    room = MOST_WEIGHT / threads;
  }

  public void add(String key) {
    if (isComplete() && keys.add(key)) {
      room -= (long) key.length() + KEY_OVERHEAD;
    }
  }

  public boolean contains(String key) {
    return keys.contains(key);
  }

  public boolean isEmpty() {
    return keys.isEmpty();
  }

  public boolean isComplete() {
    return room > 0;
  }
}
