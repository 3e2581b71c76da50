package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.model.Table;
import io.tailrace.core.model.TypeName;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.table.TableFacts;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * Turns an event's schema into the description of a table. A field only hints at the source's type,
 * so a table that exists keeps its types and its key.
 */
record EventDescriber(Naming naming) {
  /**
   * Throws {@link IllegalArgumentException}, with the remedy, if the record tells too little.
   *
   * @param name as the record has it, before the sink's naming
   * @param existing null if the target has no such table
   */
  Table describe(Place name, Struct row, @Nullable Object key, @Nullable TableFacts existing) {
    List<String> keyNames = FieldAccess.names(key);
    if (existing == null
        && key != null
        && (keyNames.isEmpty() || !FieldAccess.names(row).containsAll(keyNames))) {
      throw new IllegalArgumentException(
          "its key is not made of columns of its row, so it cannot become the primary key of %s. Give the sink the source's key.converter, or create the table"
              .formatted(name.label()));
    }
    List<Table.Column> columns = new ArrayList<>();
    for (Field field : row.schema().fields()) {
      TableFacts.Column stored =
          existing == null ? null : existing.columns().get(naming.name(field.name()));
      columns.add(
          stored != null
              ? new Table.Column(field.index(), field.name(), stored.sizedType(), false)
              : newColumn(field, keyNames.contains(field.name()), existing != null));
    }
    return Table.plain(
        "events", name.schema(), name.name(), columns, existing == null ? keyNames : List.of(), "");
  }

  /**
   * The field's default gives a table's older rows what they have on the source. But for a time or
   * a UUID it is mostly a filler in the place of a function.
   */
  private static Table.Column newColumn(Field field, boolean key, boolean hasOlderRows) {
    try {
      Schema schema = field.schema();
      String type = ColumnTypeMapper.of(schema, key);
      Object value =
          hasOlderRows && !type.matches("(date|time|uuid).*") ? schema.defaultValue() : null;
      String text = value == null ? null : ValueDecoder.text(value, schema, TypeName.parse(type));
      return new Table.Column(field.index(), field.name(), type, false, text);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "the column %s cannot be created: %s".formatted(field.name(), e.getMessage()), e);
    }
  }
}
