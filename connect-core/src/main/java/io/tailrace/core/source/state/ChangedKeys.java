package io.tailrace.core.source.state;

import java.util.HashSet;
import java.util.Set;

/** The keys that the stream has changed since the read of a chunk began, as far as they fit. */
public final class ChangedKeys {
  private static final long MOST_WEIGHT = 4 << 20;
  private static final int KEY_OVERHEAD = 90;

  private final Set<String> keys = new HashSet<>();
  private long weight;

  public void add(String key) {
    if (isComplete() && keys.add(key)) {
      weight += (long) key.length() + KEY_OVERHEAD;
    }
  }

  public boolean contains(String key) {
    return keys.contains(key);
  }

  public boolean isEmpty() {
    return keys.isEmpty();
  }

  public boolean isComplete() {
    return weight < MOST_WEIGHT;
  }
}
