package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.debezium.DebeziumNames;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.TypeName;
import io.tailrace.sink.postgres.schema.ownership.EventTableClaims.Claim;
import io.tailrace.sink.postgres.table.TableFacts;
import io.tailrace.sink.postgres.table.TargetTable;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * How the events of one table become rows, for as long as they keep their fields.
 *
 * @param rowForm the {@link FieldAccess#form} of their rows
 * @param keyForm that of their records' keys
 */
public record EventMapping(
    Object rowForm,
    Object keyForm,
    Claim claim,
    TargetTable table,
    TableFacts facts,
    Layout layout,
    List<Column> columns) {

  /**
   * A field, and its column in the target.
   *
   * @param type the column's type, or the base type of its domain
   * @param nullIfUnsent Debezium sends null for a large value that has not changed
   */
  public record Column(
      String name,
      @Nullable Schema schema,
      TableFacts.Column stored,
      TypeName type,
      boolean key,
      boolean nullIfUnsent) {

    static Column of(String name, @Nullable Schema schema, TableFacts.Column stored, boolean key) {
      TypeName type = TypeName.parse(stored.sizedType());
      return new Column(
          name, schema, stored, type, key, !key && UnavailableValue.isSentAsNull(schema, type));
    }
  }

  /** The fields on one side, {@code before} or {@code after}, of an envelope. */
  static Object image(Object envelope, String side) {
    Object image = FieldAccess.get(envelope, side);
    if (image == null || !FieldAccess.hasFields(image)) {
      throw new IllegalArgumentException(
          "it has no '%s' row. Give the source's table a primary key or REPLICA IDENTITY FULL"
              .formatted(side));
    }
    return image;
  }

  Row row(Object envelope, String side) {
    Object image = image(envelope, side);
    Object exact = FieldAccess.get(envelope, DebeziumNames.EXACT);
    List<?> unchanged =
        side.equals("after")
                && FieldAccess.get(envelope, DebeziumNames.UNCHANGED) instanceof List<?> names
            ? names
            : List.of();
    // Our sources list unchanged values, and a snapshot has none: there, a placeholder is data.
    boolean placeholders =
        !DebeziumRecords.isFromTailrace(envelope) && !"r".equals(FieldAccess.get(envelope, "op"));
    Row.Builder row = new Row.Builder();
    for (Column column : columns) {
      Object value = FieldAccess.get(image, column.name());
      if (exact != null
          && FieldAccess.get(exact, side + '.' + column.name()) instanceof String text) {
        row.add(text);
      } else if (unchanged.contains(column.name())
          || (placeholders && UnavailableValue.isPlaceholder(value))) {
        row.addField(Row.UNSENT);
      } else {
        row.add(text(column, value));
      }
    }
    return row.build();
  }

  /** The columns whose null, in both rows of an update, may stand for an unchanged large value. */
  List<Column> ambiguousNulls(Object envelope) {
    List<Column> ambiguous = new ArrayList<>();
    for (Column column : columns) {
      if (column.nullIfUnsent()
          && FieldAccess.get(FieldAccess.get(envelope, "after"), column.name()) == null
          && FieldAccess.get(FieldAccess.get(envelope, "before"), column.name()) == null) {
        ambiguous.add(column);
      }
    }
    return ambiguous;
  }

  /** A row of which only the key is known. The other fields of an old row may be mere fillers. */
  Row key(@Nullable Object holder) {
    Row.Builder row = new Row.Builder();
    for (Column column : columns) {
      if (column.key()) {
        Object value = FieldAccess.get(holder, column.name());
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
      return value == null ? null : ValueDecoder.text(value, column.schema(), column.type());
    } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw new IllegalArgumentException(
          "the column %s cannot be read as %s: %s"
              .formatted(column.name(), column.type().base(), e.getMessage()),
          e);
    }
  }
}
