package io.tailrace.core.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A point in a source's history. The positions of one source are totally ordered, and keep the
 * spelling that its operators know.
 */
public record Position(Notation notation, long major, int minor) implements Comparable<Position> {

  /** How a position is written. Each spelling can be told from the others. */
  public enum Notation {
    /** A byte address as two hexadecimal halves: {@code 16/B374D848}. */
    ADDRESS,
    /** A plain counter: {@code 42}. */
    COUNTER,
    /** Nanoseconds and a ten-digit counter: {@code 1700000000123456789.0000000001}. */
    CLOCK
  }

  private static final Pattern SPELLING =
      Pattern.compile("(\\d{1,19})(?:\\.(\\d{10}))?|(\\p{XDigit}{1,8})/(\\p{XDigit}{1,8})");

  public static Position address(long address) {
    return new Position(Notation.ADDRESS, address, 0);
  }

  public static Position counter(long value) {
    return new Position(Notation.COUNTER, value, 0);
  }

  public static Position clock(long nanos, int logical) {
    return new Position(Notation.CLOCK, nanos, logical);
  }

  /** Reads any of the three spellings, or throws {@link IllegalArgumentException}. */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static Position parse(String text) {
    Matcher parts = SPELLING.matcher(text.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException("'" + text + "' is not a position");
    }
    if (parts.group(3) != null) {
      return address(Long.parseLong(parts.group(3), 16) << 32 | Long.parseLong(parts.group(4), 16));
    }
    long major = Long.parseLong(parts.group(1));
    return parts.group(2) == null ? counter(major) : clock(major, Integer.parseInt(parts.group(2)));
  }

  public static Position max(Position a, Position b) {
    return a.isAfter(b) ? a : b;
  }

  public static Position min(Position a, Position b) {
    return a.isAfter(b) ? b : a;
  }

  /** The earliest position after this one. */
  public Position next() {
    return notation == Notation.CLOCK
        ? clock(major, minor + 1)
        : new Position(notation, major + 1, 0);
  }

  public boolean isAfter(Position other) {
    return compareTo(other) > 0;
  }

  @Override
  public int compareTo(Position other) {
    int order = Long.compareUnsigned(major, other.major);
    return order != 0 ? order : Integer.compare(minor, other.minor);
  }

  @JsonValue
  @Override
  public String toString() {
    return switch (notation) {
      case ADDRESS ->
          (Long.toHexString(major >>> 32) + '/' + Integer.toHexString((int) major))
              .toUpperCase(Locale.ROOT);
      case COUNTER -> Long.toString(major);
      case CLOCK -> String.format(Locale.ROOT, "%d.%010d", major, minor);
    };
  }
}
