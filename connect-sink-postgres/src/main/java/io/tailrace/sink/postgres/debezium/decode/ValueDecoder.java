package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.model.Json;
import io.tailrace.core.model.TypeName;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Turns a field's value into PostgreSQL's text for a column. */
public final class ValueDecoder {
  private ValueDecoder() {}

  /**
   * Throws {@link IllegalArgumentException}, with the remedy, if the text would not be certain.
   *
   * @param schema null if the converter has none
   */
  @SuppressWarnings("JavaUtilDate") // Connect's own dates and times come as that class.
  public static String text(Object value, @Nullable Schema schema, TypeName column) {
    if (value instanceof String text) {
      if (column.array()) {
        return text;
      }
      return isHstore(column) && text.startsWith("{")
          ? hstore(Json.read(text, Map.class))
          : ScalarDecoder.string(text, schema, column);
    } else if (value instanceof Number number) {
      return ScalarDecoder.number(number, schema, column);
    } else if (value instanceof Boolean truth) {
      return column.base().startsWith("bit") ? (truth ? "1" : "0") : truth.toString();
    } else if (value instanceof Date date) {
      return ScalarDecoder.number(date.getTime(), schema, column);
    } else if (value instanceof byte[] || value instanceof ByteBuffer) {
      return ScalarDecoder.bytes(bytes(value), schema, column);
    } else if (value instanceof List<?> items && column.array()) {
      return array(items, schema == null ? null : schema.valueSchema(), column);
    }
    return value instanceof Map<?, ?> map && isHstore(column)
        ? hstore(map)
        : StructDecoder.text(value, column);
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
  static byte[] bytes(Object value) {
    if (value instanceof ByteBuffer buffer) {
      return Utils.toArray(buffer);
    }
    return value instanceof byte[] bytes ? bytes : Base64.getDecoder().decode(value.toString());
  }

  /** An extension's type is spelled with its schema. */
  private static boolean isHstore(TypeName column) {
    return column.base().endsWith(".hstore");
  }
}
