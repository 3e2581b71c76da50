package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;

/**
 * Steps through the members of a message's outer object, and finds only where each one ends. Most
 * of a message is rows that are parsed later or never, so a JSON parser would do its work twice.
 */
final class EnvelopeScanner {
  private final byte[] json;

  /** The current name or value lies between these two. */
  private int start;

  private int end;
  private int delimiter;
  private String name = "";

  EnvelopeScanner(byte[] json) throws IOException {
    if (json.length == 0 || json[0] != '{') {
      throw new IOException("it is not an object");
    }
    this.json = json;
  }

  /** Moves to the next member, if there is one. */
  boolean next() throws IOException {
    if (json[delimiter] == '}') {
      return false;
    }
    advance();
    name = text();
    advance();
    return true;
  }

  String name() {
    return name;
  }

  /** The value, which must be a string without escapes. */
  String text() throws IOException {
    if (json[start] != '"') {
      throw new IOException("it has no string at byte " + start);
    }
    return new String(json, start + 1, end - start - 2, UTF_8);
  }

  /** The value's bytes if it is an object, and none if it is null. */
  byte[] object() throws IOException {
    if (json[start] == '{') {
      return Arrays.copyOfRange(json, start, end);
    } else if (new String(json, start, end - start, UTF_8).equals("null")) {
      return new byte[0];
    }
    throw new IOException("its row is not an object");
  }

  private void advance() throws IOException {
    start = delimiter + 1;
    delimiter = nextDelimiter();
    end = delimiter;
    while (start < end && json[start] == ' ') {
      start++;
    }
    while (start < end && json[end - 1] == ' ') {
      end--;
    }
  }

  private int nextDelimiter() throws IOException {
    int depth = 0;
    for (int at = start; at < json.length; at++) {
      byte next = json[at];
      if (next == '"') {
        at = closingQuote(at);
      } else if (depth == 0 && (next == ':' || next == ',' || next == '}')) {
        return at;
      } else if (next == '{' || next == '[') {
        depth++;
      } else if (next == '}' || next == ']') {
        depth--;
      }
    }
    throw new IOException("it ends early");
  }

  private int closingQuote(int opening) {
    int at = opening + 1;
    while (at < json.length && json[at] != '"') {
      at += json[at] == '\\' ? 2 : 1;
    }
    return at;
  }
}
