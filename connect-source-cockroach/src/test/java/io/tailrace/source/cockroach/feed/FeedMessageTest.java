package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.model.Position;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FeedMessageTest {
  private static final String TIME = "1700000000123456789.0000000001";
  private static final String UPDATED = "\"updated\": \"" + TIME + "\"";

  @Test
  void readsAMarkWithAllItsDigits() {
    byte[] value = ("{\"resolved\":\"" + TIME + "\"}").getBytes(UTF_8);
    assertThat(FeedMessage.parse(new FeedReader.RawRow(null, null, value)))
        .isEqualTo(new FeedMessage.Resolved(Position.clock(1700000000123456789L, 1)));
  }

  @Test
  void takesTheNewRowOfAWriteAndTheOldOneOfADelete() {
    String row = "{\"resolved\": \"é}\", \"after\": {\"updated\": null}}";
    Version write = parse("[7]", "{\"before\": {}, \"after\": " + row + ", " + UPDATED + "}");
    assertThat(write.deleted()).isFalse();
    assertThat(write.row()).asString(UTF_8).isEqualTo(row);
    assertThat(write.updated()).hasToString(TIME);

    Version delete = parse("[7]", "{\"after\": null, \"before\": " + row + ", " + UPDATED + "}");
    assertThat(delete.deleted()).isTrue();
    assertThat(delete.row()).asString(UTF_8).isEqualTo(row);
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"\\\"}\"", "\"\\\\\"", "\"],:{[\"", "[[], {\"b\": [1, null]}]"})
  void findsTheEndOfARowWhateverItHolds(String value) {
    String row = "{\"a\":" + value + "}";
    Version write = parse("[7]", "{\"key\":[7,8],\"after\":" + row + " ," + UPDATED + " }");
    assertThat(write.row()).asString(UTF_8).isEqualTo(row);
    assertThat(write.updated()).hasToString(TIME);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          [1.50, "1.50"]        | [1.5,"1.50"]
          [1E+2]                | [100]
          [100]                 | [100]
          [-0.0]                | [0]
          [9007199254740993]    | [9007199254740993]
          [NaN, "-Infinity"]    | ["NaN","-Infinity"]
          [[1.0], {"a": 2.0}]   | [[1],{"a":2}]
          """)
  void spellsEqualKeysAlike(String key, String canonical) {
    assertThat(parse(key, "{\"after\": null, " + UPDATED + "}").key()).isEqualTo(canonical);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "{" + UPDATED + "}",
        "{\"after\": 1, " + UPDATED + "}",
        "{\"after\": {}}",
        "{\"after\": nothing, " + UPDATED + "}",
        "{\"after\": {}, \"updated\": \"soon\"}",
        "{\"after\": {\"a\": "
      })
  void neverTakesAnUnclearMessageForADelete(String value) {
    assertThatThrownBy(() -> parse("[1]", value))
        .isInstanceOf(ConnectException.class)
        .hasMessageContaining("shop.public.t");
  }

  private static Version parse(String key, String value) {
    return (Version)
        FeedMessage.parse(
            new FeedReader.RawRow("shop.public.t", key.getBytes(UTF_8), value.getBytes(UTF_8)));
  }
}
