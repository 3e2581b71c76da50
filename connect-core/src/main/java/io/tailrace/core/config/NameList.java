package io.tailrace.core.config;

import java.util.Collection;
import java.util.stream.Collectors;

/** Names in a message, which stays short however many there are. */
public final class NameList {
  private NameList() {}

  /** Such as "a, b and 3 more". */
  public static String some(Collection<String> names, int most) {
    String first = names.stream().limit(most).collect(Collectors.joining(", "));
    return names.size() > most ? first + " and " + (names.size() - most) + " more" : first;
  }
}
