package io.tailrace.sink.postgres.envelope;

import io.tailrace.core.debezium.TypeName;
import io.tailrace.core.debezium.Vocabulary;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.sink.postgres.schema.TargetTable;
import java.time.DateTimeException;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * How the events of one table become rows, for as long as they keep their fields.
 *
 * @param rowForm the {@link Fields#form} of their rows
 * @param keyForm that of their records' keys
 */
record Shape(
    Object rowForm, Object keyForm, TargetTable table, Layout layout, List<Column> columns) {

  /** A field, and the type of its column in the target. */
  record Column(String name, @Nullable Schema schema, TypeName type, boolean key) {}

  /** The fields on one side, {@code before} or {@code after}, of an envelope. */
  static Object image(Object envelope, String side) {
    Object image = Fields.get(envelope, side);
    if (image == null || !Fields.exist(image)) {
      throw new IllegalArgumentException(
          "it has no '%s' row. Give the source's table a primary key or REPLICA IDENTITY FULL"
              .formatted(side));
    }
    return image;
  }

  Row row(Object envelope, String side) {
    Object image = image(envelope, side);
    Object exact = Fields.get(envelope, Vocabulary.EXACT);
    List<?> unchanged =
        side.equals("after") && Fields.get(envelope, Vocabulary.UNCHANGED) instanceof List<?> names
            ? names
            : List.of();
    // Our sources list unchanged values, and a copy has none: there, the placeholder is data.
    boolean placeholders =
        !Fields.has(envelope, Vocabulary.UNCHANGED) && !"r".equals(Fields.get(envelope, "op"));
    Row.Builder row = new Row.Builder();
    for (Column column : columns) {
      Object value = Fields.get(image, column.name());
      if (exact != null && Fields.get(exact, side + '.' + column.name()) instanceof String text) {
        row.add(text);
      } else if (unchanged.contains(column.name())
          || (placeholders && Vocabulary.PLACEHOLDER.equals(value))) {
        row.addField(Row.UNSENT);
      } else {
        String text = text(column, value);
        if (placeholders && text != null && Values.isPlaceholder(text)) {
          row.addField(Row.UNSENT);
        } else {
          row.add(text);
        }
      }
    }
    return row.build();
  }

  /** A row of which only the key is known. The other fields of an old row may be mere fillers. */
  Row key(@Nullable Object holder) {
    Row.Builder row = new Row.Builder();
    for (Column column : columns) {
      if (column.key()) {
        Object value = Fields.get(holder, column.name());
        if (value == null) {
          throw new IllegalArgumentException(
              "it has no value for the key column %s. Give the source's table that primary key"
                  .formatted(column.name()));
        }
        row.add(text(column, value));
      } else {
        row.addField(Row.UNSENT);
      }
    }
    return row.build();
  }

  private static @Nullable String text(Column column, @Nullable Object value) {
    try {
      return value == null ? null : Values.text(value, column.schema(), column.type());
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw new IllegalArgumentException(
          "the column %s cannot be read as %s: %s"
              .formatted(column.name(), column.type().base(), e.getMessage()),
          e);
    }
  }
}
