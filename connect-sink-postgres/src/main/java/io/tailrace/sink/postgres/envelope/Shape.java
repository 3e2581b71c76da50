package io.tailrace.sink.postgres.envelope;

import io.tailrace.core.debezium.TypeName;
import io.tailrace.core.debezium.Vocabulary;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.sink.postgres.schema.TargetTable;
import io.tailrace.sink.postgres.table.TableFacts;
import java.time.DateTimeException;
import java.util.ArrayList;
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
    Object rowForm,
    Object keyForm,
    Owners.Claim claim,
    TargetTable table,
    TableFacts destination,
    Layout layout,
    List<Column> columns) {

  /**
   * A field, and its column in the target.
   *
   * @param type what the column's domain is over
   * @param nullIfUnsent Debezium sends null for a large value that has not changed
   */
  record Column(
      String name,
      @Nullable Schema schema,
      TableFacts.Column stored,
      TypeName type,
      boolean key,
      boolean nullIfUnsent) {

    static Column of(String name, @Nullable Schema schema, TableFacts.Column stored, boolean key) {
      TypeName type = TypeName.parse(stored.sizedType());
      return new Column(
          name, schema, stored, type, key, !key && Placeholders.isNullIn(schema, type));
    }
  }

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
    boolean placeholders = !Envelopes.isOurs(envelope) && !"r".equals(Fields.get(envelope, "op"));
    Row.Builder row = new Row.Builder();
    for (Column column : columns) {
      Object value = Fields.get(image, column.name());
      if (exact != null && Fields.get(exact, side + '.' + column.name()) instanceof String text) {
        row.add(text);
      } else if (unchanged.contains(column.name()) || (placeholders && Placeholders.is(value))) {
        row.addField(Row.UNSENT);
      } else {
        row.add(text(column, value));
      }
    }
    return row.build();
  }

  /** The columns of an update that may have kept a value which neither of its rows shows. */
  List<Column> doubtful(Object envelope) {
    List<Column> doubtful = new ArrayList<>();
    for (Column column : columns) {
      if (column.nullIfUnsent()
          && Fields.get(Fields.get(envelope, "after"), column.name()) == null
          && Fields.get(Fields.get(envelope, "before"), column.name()) == null) {
        doubtful.add(column);
      }
    }
    return doubtful;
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
