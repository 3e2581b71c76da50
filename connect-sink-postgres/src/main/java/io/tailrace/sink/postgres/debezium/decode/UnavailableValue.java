package io.tailrace.sink.postgres.debezium.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.debezium.DebeziumNames;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.TypeName;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** What Debezium's PostgreSQL source sends for a large value that an update has left alone. */
final class UnavailableValue {
  private static final String WORD = DebeziumNames.PLACEHOLDER;
  private static final byte[] BYTES = WORD.getBytes(UTF_8);
  private static final Map<String, String> HSTORE = Map.of(WORD, WORD);
  private static final String IN_UUIDS = UUID.nameUUIDFromBytes(BYTES).toString();

  /** A list, since comparing lengths is cheaper than hashing a long value. */
  private static final List<String> STRINGS =
      List.of(
          WORD,
          HexFormat.of().formatHex(BYTES),
          Base64.getEncoder().encodeToString(BYTES),
          Json.write(HSTORE));

  /** The types whose arrays have a placeholder. */
  private static final Set<String> STRING_ELEMENTS =
      Set.of("text", "character varying", "character", "json", "jsonb", "uuid");

  private static final Set<String> NUMBER_ELEMENTS = Set.of("integer", "bigint");

  /** The types that can be large, and have no placeholder. */
  private static final Set<String> WITHOUT =
      Set.of(
          "numeric",
          "bit",
          "bit varying",
          "path",
          "polygon",
          "geometry",
          "geography",
          "vector",
          "halfvec",
          "sparsevec");

  private UnavailableValue() {}

  /** Takes the field's value, not its text: decoded, the placeholder of a date[] is 28 dates. */
  static boolean isPlaceholder(@Nullable Object value) {
    if (value instanceof String) {
      return STRINGS.contains(value);
    } else if (value instanceof byte[] bytes) {
      return Arrays.equals(bytes, BYTES);
    } else if (value instanceof ByteBuffer bytes) {
      return bytes.equals(ByteBuffer.wrap(BYTES));
    } else if (value instanceof List<?> items) {
      return items.size() == 1
          ? IN_UUIDS.equals(items.get(0)) || isPlaceholder(items.get(0))
          : spellsTheWord(items);
    }
    return value instanceof Map && HSTORE.equals(value);
  }

  /** Whether Debezium sends null instead, because the field cannot hold a placeholder. */
  static boolean isSentAsNull(@Nullable Schema schema, TypeName column) {
    if (schema == null) {
      // An extension's type is spelled with its schema.
      String type = column.base().substring(column.base().lastIndexOf('.') + 1);
      return column.array()
          ? !STRING_ELEMENTS.contains(type) && !NUMBER_ELEMENTS.contains(type)
          : WITHOUT.contains(type);
    }
    String name = Objects.toString(schema.name(), "");
    return switch (schema.type()) {
      case ARRAY -> !fitsArrayOf(schema.valueSchema(), column);
      case STRUCT -> !name.startsWith("io.debezium.time.");
      case BYTES -> name.equals(DebeziumNames.BITS);
      default -> false;
    };
  }

  private static boolean fitsArrayOf(Schema element, TypeName column) {
    String name = element.name();
    return switch (element.type()) {
      case STRING ->
          name == null
              ? STRING_ELEMENTS.contains(column.base())
              : name.equals(DebeziumNames.JSON) || name.equals(DebeziumNames.UUID);
      case INT32, INT64 ->
          name == null ? !column.base().equals("oid") : name.equals(DebeziumNames.DATE);
      case BYTES -> name == null;
      default -> false;
    };
  }

  /** An array of numbers holds the placeholder's bytes. */
  private static boolean spellsTheWord(List<?> items) {
    return items.size() == BYTES.length
        && IntStream.range(0, BYTES.length)
            .allMatch(i -> items.get(i) instanceof Number code && code.doubleValue() == BYTES[i]);
  }
}
