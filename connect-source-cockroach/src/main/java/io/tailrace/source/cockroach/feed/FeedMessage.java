package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.tailrace.core.model.Position;
import java.io.IOException;
import java.math.BigDecimal;
import org.apache.kafka.connect.errors.ConnectException;

/** What a changefeed says. */
public sealed interface FeedMessage {

  /** Every change up to and including {@code time} has been sent. */
  record Resolved(Position time) implements FeedMessage {}

  /**
   * One version of a row.
   *
   * @param key a JSON array that is the same for equal keys, however the server spelled them
   * @param row a JSON object: the new row or, for a delete, the old one. Empty if there is none
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Version(String topic, String key, Position updated, boolean deleted, byte[] row)
      implements FeedMessage {

    /** About the bytes that it takes on the heap. */
    int weight() {
      return 256 + 2 * key.length() + row.length;
    }
  }

  /** Reads the envelope. The row stays JSON until it is known which columns it should have. */
  static FeedMessage parse(FeedReader.RawRow row) {
    try {
      Position updated = null;
      byte[] after = null;
      byte[] before = {};
      EnvelopeScanner member = new EnvelopeScanner(row.value());
      while (member.next()) {
        switch (member.name()) {
          case "resolved" -> {
            return new Resolved(Position.parse(member.text()));
          }
          case "updated" -> updated = Position.parse(member.text());
          case "after" -> after = member.object();
          case "before" -> before = member.object();
          default -> {}
        }
      }
      if (row.topic() == null || row.key() == null || updated == null || after == null) {
        throw new IOException("it is neither a change nor a resolved timestamp");
      }
      boolean deleted = after.length == 0;
      return new Version(
          row.topic(), canonical(row.key()), updated, deleted, deleted ? before : after);
    } catch (IOException | IllegalArgumentException e) {
      throw new ConnectException(
          "Cannot read a changefeed message of table %s: %s. This version of CockroachDB may not be supported."
              .formatted(row.topic(), e.getMessage()),
          e);
    }
  }

  private static String canonical(byte[] key) throws IOException {
    if (isOneNaturalNumber(key)) {
      return new String(key, US_ASCII);
    }
    try (JsonParser json = FeedJson.parser(key)) {
      if (json.nextToken() != JsonToken.START_ARRAY) {
        throw new IOException("its key is not an array");
      }
      return FeedJson.copy(json, FeedMessage::canonicalNumber);
    }
  }

  /** The most common key, which has only one spelling. */
  private static boolean isOneNaturalNumber(byte[] key) {
    int end = 1;
    while (end < key.length && key[end] >= '0' && key[end] <= '9') {
      end++;
    }
    return end == key.length - 1 && key[0] == '[' && key[end] == ']';
  }

  private static String canonicalNumber(String number) {
    return Character.isDigit(number.charAt(number.length() - 1))
        ? new BigDecimal(number).stripTrailingZeros().toPlainString()
        : '"' + number + '"';
  }
}
