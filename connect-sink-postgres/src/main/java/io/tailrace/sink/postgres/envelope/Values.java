package io.tailrace.sink.postgres.envelope;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.debezium.TypeName;
import io.tailrace.core.debezium.Vocabulary;
import io.tailrace.core.model.Json;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Turns a field's value into PostgreSQL's text for a column. */
final class Values {
  private static final Set<String> PLACEHOLDERS = placeholders();
  private static final int LONGEST_PLACEHOLDER =
      PLACEHOLDERS.stream().mapToInt(String::length).max().orElseThrow();

  private Values() {}

  /**
   * Throws {@link IllegalArgumentException}, with the remedy, if the text would not be certain.
   *
   * @param schema null if the converter has none
   */
  @SuppressWarnings("JavaUtilDate") // Connect's own dates and times come as that class.
  static String text(Object value, @Nullable Schema schema, TypeName column) {
    if (value instanceof String text) {
      if (column.array()) {
        return text;
      }
      return isHstore(column) && text.startsWith("{")
          ? hstore(Json.read(text, Map.class))
          : Scalars.string(text, schema, column);
    } else if (value instanceof Number number) {
      return Scalars.number(number, schema, column);
    } else if (value instanceof Boolean truth) {
      return column.base().startsWith("bit") ? (truth ? "1" : "0") : truth.toString();
    } else if (value instanceof Date date) {
      return Scalars.number(date.getTime(), schema, column);
    } else if (value instanceof byte[] || value instanceof ByteBuffer) {
      return Scalars.bytes(bytes(value), schema, column);
    } else if (value instanceof List<?> items && column.array()) {
      return array(items, schema == null ? null : schema.valueSchema(), column);
    }
    return structure(value, column);
  }

  /** Whether this is the text of what Debezium sends for an unchanged value, in any type. */
  static boolean isPlaceholder(String text) {
    return text.length() >= Vocabulary.PLACEHOLDER.length()
        && text.length() <= LONGEST_PLACEHOLDER
        && PLACEHOLDERS.contains(text);
  }

  private static String structure(Object value, TypeName column) {
    if (value instanceof Map<?, ?> map && isHstore(column)) {
      return hstore(map);
    }
    if (value instanceof Struct || !column.base().startsWith("json")) {
      Object unscaled = Fields.get(value, "value");
      if (Fields.get(value, "scale") instanceof Number scale && unscaled != null) {
        return Scalars.decimal(bytes(unscaled), scale.intValue(), column);
      }
      if (Fields.has(value, "x") && column.base().equals("point")) {
        return "(" + Fields.get(value, "x") + ',' + Fields.get(value, "y") + ')';
      }
      Object geometry = Fields.get(value, "wkb");
      if (geometry != null) {
        Object system = Fields.get(value, "srid");
        return (system == null ? "" : "SRID=" + system + ';')
            + HexFormat.of().formatHex(bytes(geometry));
      }
    }
    return Json.write(Fields.plain(value));
  }

  private static String array(List<?> items, @Nullable Schema element, TypeName column) {
    StringJoiner text = new StringJoiner(column.base().equals("box") ? ";" : ",", "{", "}");
    for (Object item : items) {
      if (item instanceof List) {
        text.add(text(item, element, column));
      } else {
        text.add(quoted(item == null ? null : text(item, element, column.element())));
      }
    }
    return text.toString();
  }

  private static String hstore(Map<?, ?> pairs) {
    StringJoiner text = new StringJoiner(",");
    pairs.forEach((key, value) -> text.add(quoted(key) + "=>" + quoted(value)));
    return text.toString();
  }

  private static String quoted(@Nullable Object value) {
    return value == null
        ? "NULL"
        : '"' + value.toString().replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }

  /** Without a schema, bytes come as base64. */
  private static byte[] bytes(Object value) {
    if (value instanceof ByteBuffer buffer) {
      return Utils.toArray(buffer);
    }
    return value instanceof byte[] bytes ? bytes : Base64.getDecoder().decode(value.toString());
  }

  /** An extension's type is spelled with its schema. */
  private static boolean isHstore(TypeName column) {
    return column.base().endsWith(".hstore");
  }

  private static Set<String> placeholders() {
    String word = Vocabulary.PLACEHOLDER;
    byte[] bytes = word.getBytes(UTF_8);
    List<String> scalars =
        List.of(
            word,
            "\\x" + HexFormat.of().formatHex(bytes),
            HexFormat.of().formatHex(bytes),
            Base64.getEncoder().encodeToString(bytes),
            hstore(Map.of(word, word)),
            Json.write(Map.of(word, word)));
    Stream<List<?>> arrays =
        Stream.concat(
            scalars.stream().map(List::of),
            Stream.of(
                word.chars().boxed().toList(), List.of(UUID.nameUUIDFromBytes(bytes).toString())));
    TypeName texts = TypeName.parse("text[]");
    return Stream.concat(scalars.stream(), arrays.map(items -> array(items, null, texts)))
        .collect(Collectors.toUnmodifiableSet());
  }
}
