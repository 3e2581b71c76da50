package io.tailrace.source.postgres.encoding;

import io.tailrace.postgres.Quote;
import java.util.HexFormat;
import java.util.StringJoiner;

/**
 * Bytes that have no UTF-8 equivalent, each kept in a string as an unpaired low surrogate, which no
 * real text has. Such a string must never reach the log, or a statement, as it is.
 */
public final class StrayBytes {
  /** For messages. */
  public static final String WORDS = "bytes that have no UTF-8 equivalent";

  private static final char BASE = '\uDC00';
  private static final int LONGEST_SHOWN = 200;

  private StrayBytes() {}

  static char mark(byte stray) {
    return (char) (BASE + (stray & 0xFF));
  }

  public static boolean areIn(String text) {
    return indexIn(text) >= 0;
  }

  /** Of the first, or -1. */
  static int indexIn(String text) {
    for (int at = 0; at < text.length(); at++) {
      if (isAt(text, at)) {
        return at;
      }
    }
    return -1;
  }

  private static boolean isAt(String text, int at) {
    return Character.isLowSurrogate(text.charAt(at))
        && (at == 0 || !Character.isHighSurrogate(text.charAt(at - 1)));
  }

  /** The text for a message, with each of them as {@code \xE9}. */
  public static String show(String text) {
    StringBuilder shown = new StringBuilder();
    for (int at = 0; at < text.length(); at++) {
      if (isAt(text, at)) {
        shown.append("\\x").append(hex(text.charAt(at)));
      } else {
        shown.append(text.charAt(at));
      }
    }
    return shown.toString();
  }

  /** A user's text, cut to a length that suits a message. */
  public static String shorten(String text) {
    return text.codePointCount(0, text.length()) <= LONGEST_SHOWN
        ? text
        : text.substring(0, text.offsetByCodePoints(0, LONGEST_SHOWN)) + "...";
  }

  /** Commands without a result, in a form that a UTF-8 session can send. */
  public static String sendable(String commands) {
    if (!areIn(commands)) {
      return commands;
    }
    StringJoiner pieces = new StringJoiner(" || ", "BEGIN EXECUTE ", "; END");
    int at = 0;
    while (at < commands.length()) {
      boolean stray = isAt(commands, at);
      StringBuilder piece = new StringBuilder();
      for (; at < commands.length() && isAt(commands, at) == stray; at++) {
        piece.append(stray ? hex(commands.charAt(at)) : String.valueOf(commands.charAt(at)));
      }
      pieces.add(
          stray
              ? "convert_from('\\x" + piece + "', getdatabaseencoding())"
              : Quote.literal(piece.toString()));
    }
    return "DO " + Quote.literal(pieces.toString());
  }

  private static String hex(char mark) {
    return HexFormat.of().withUpperCase().toHexDigits((byte) mark);
  }
}
