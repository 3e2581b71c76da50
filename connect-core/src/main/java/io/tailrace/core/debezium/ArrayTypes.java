package io.tailrace.core.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.debezium.FieldType.Inexact;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/** Arrays. A Connect array has one dimension, and no bounds of its own. */
final class ArrayTypes {
  private ArrayTypes() {}

  static FieldType of(String elementName, FieldType element) {
    char delimiter = elementName.equals("box") ? ';' : ',';
    return new FieldType(
        () -> SchemaBuilder.array(element.schema().get().optional().build()),
        text -> parse(text, delimiter, element),
        placeholder(elementName, element));
  }

  private static @Nullable Object placeholder(String elementName, FieldType element) {
    Object own = element.placeholder();
    return switch (elementName) {
      case "integer" -> DebeziumNames.PLACEHOLDER.chars().boxed().toList();
      case "bigint" -> DebeziumNames.PLACEHOLDER.chars().asLongStream().boxed().toList();
      case "uuid" ->
          List.of(UUID.nameUUIDFromBytes(DebeziumNames.PLACEHOLDER.getBytes(UTF_8)).toString());
      default -> own == null ? null : List.of(own);
    };
  }

  private static Object parse(String text, char delimiter, FieldType element) {
    if (!text.startsWith("{") || text.startsWith("{{") || !text.endsWith("}")) {
      return Inexact.NONE;
    }
    List<@Nullable Object> values = new ArrayList<>();
    boolean exact = true;
    boolean equal = true;
    for (String item : items(text, delimiter)) {
      Object value = item == null ? null : element.parse(item);
      if (value instanceof Inexact inexact) {
        if (inexact.nearest() == null) {
          return inexact;
        }
        exact = false;
        equal &= inexact.equal();
        value = inexact.nearest();
      }
      values.add(value);
    }
    return exact ? values : new Inexact(values, equal);
  }

  private static List<@Nullable String> items(String text, char delimiter) {
    List<@Nullable String> items = new ArrayList<>();
    StringBuilder item = new StringBuilder();
    boolean quoted = false;
    boolean inQuotes = false;
    int end = text.length() - 1;
    for (int i = 1; end > 1 && i <= end; i++) {
      char next = text.charAt(i);
      if (i == end || (next == delimiter && !inQuotes)) {
        items.add(!quoted && "NULL".contentEquals(item) ? null : item.toString());
        item.setLength(0);
        quoted = false;
      } else if (next == '"') {
        inQuotes = !inQuotes;
        quoted = true;
      } else {
        item.append(next == '\\' ? text.charAt(++i) : next);
      }
    }
    return items;
  }
}
