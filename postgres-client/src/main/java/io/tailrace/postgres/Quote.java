package io.tailrace.postgres;

import java.util.Collection;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps names and values data in the statements that cannot take them as parameters. */
public final class Quote {
  private Quote() {}

  public static String name(String name) {
    return '"' + withoutNul(name).replace("\"", "\"\"") + '"';
  }

  public static String name(String schema, String name) {
    return name(schema) + '.' + name(name);
  }

  /** Quoted names with commas between them. */
  public static String names(Collection<String> names) {
    return names.stream().map(Quote::name).collect(Collectors.joining(", "));
  }

  /** A string constant, or NULL. It needs {@code standard_conforming_strings}, which is pinned. */
  public static String literal(@Nullable String value) {
    return value == null ? "NULL" : "'" + withoutNul(value).replace("'", "''") + "'";
  }

  private static String withoutNul(String text) {
    if (text.indexOf('\0') >= 0) {
      throw new IllegalArgumentException(
          "PostgreSQL cannot hold the NUL character in " + text.replace("\0", "\\0"));
    }
    return text;
  }
}
