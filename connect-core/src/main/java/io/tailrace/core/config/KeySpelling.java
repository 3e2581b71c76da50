package io.tailrace.core.config;

import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the key that a mistyped one was meant to be. */
final class KeySpelling {
  private static final int MOST_EDITS = 2;

  /** Connect's own keys that lie close to ours. */
  private static final Set<String> CONNECTS = Set.of("name", "topics", "topics.regex", "tasks.max");

  private KeySpelling() {}

  /** Empty for a known key, and for one so unlike any that it may be Connect's or a plugin's. */
  static Optional<String> meant(String key, Set<String> known) {
    if (known.contains(key) || CONNECTS.contains(key)) {
      return Optional.empty();
    }
    // Other connectors end the keys of their lists with ".list".
    String typed =
        key.strip().toLowerCase(Locale.ROOT).replaceAll("[_-]", ".").replaceFirst("\\.list$", "");
    return known.stream()
        .filter(name -> edits(typed, name) <= MOST_EDITS)
        .min(Comparator.comparingInt(name -> edits(typed, name)));
  }

  private static int edits(String a, String b) {
    int[] costs = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = costs[0];
      costs[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = costs[j];
        costs[j] = Math.min(replace, Math.min(costs[j], costs[j - 1]) + 1);
      }
    }
    return costs[b.length()];
  }
}
