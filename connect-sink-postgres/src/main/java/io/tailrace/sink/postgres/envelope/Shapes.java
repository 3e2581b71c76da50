package io.tailrace.sink.postgres.envelope;

import io.tailrace.core.debezium.TypeName;
import io.tailrace.core.model.Layout;
import io.tailrace.sink.postgres.schema.Naming;
import io.tailrace.sink.postgres.schema.TargetTable;
import io.tailrace.sink.postgres.schema.Tombstones;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Fits events to the target's tables, and the tables to events that have a schema. */
final class Shapes {
  private final Tables tables;
  private final EventOptions options;
  private final Naming naming;
  private final Map<TableName, Shape> latest = new HashMap<>();

  /** The source's table for each table of the target. */
  private final Map<TableName, TableName> spellings = new HashMap<>();

  Shapes(Connection connection, EventOptions options) {
    this.tables = new Tables(connection);
    this.options = options;
    this.naming = options.write().naming();
  }

  /** Throws if another table of the source goes to the same one of the target. */
  void claim(TableName name) {
    TableName target = name.onTarget(naming);
    TableName other = spellings.putIfAbsent(target, name);
    if (other != null && !other.equals(name)) {
      throw new IllegalArgumentException(
          "the source's tables %s and %s both get the name %s. Keep them apart with schema.mapping or name.case=preserve"
              .formatted(other, name, target));
    }
  }

  /** The shape of a row and its record's key. */
  Shape of(TableName name, Object image, @Nullable Object key) throws SQLException {
    Shape shape = latest.get(name);
    if (shape == null
        || !shape.rowForm().equals(Fields.form(image))
        || !shape.keyForm().equals(Fields.form(key))) {
      shape = fit(name, image, key);
      latest.put(name, shape);
    }
    return shape;
  }

  /** Any shape with this key. Empty if the target has no such table, and so no row to delete. */
  Optional<Shape> ofKey(TableName name, Object key) throws SQLException {
    Shape shape = latest.get(name);
    if (shape != null && shape.keyForm().equals(Fields.form(key))) {
      return Optional.of(shape);
    }
    return existing(name).isEmpty() ? Optional.empty() : Optional.of(of(name, key, key));
  }

  Optional<TargetTable> existing(TableName name) throws SQLException {
    TableName target = onTarget(name);
    return tables
        .find(target)
        .map(found -> new TargetTable(target.schema(), target.name(), found.primaryKey()));
  }

  /** The user may have mended a table. */
  void forget() {
    latest.clear();
  }

  private Shape fit(TableName name, Object image, @Nullable Object key) throws SQLException {
    TableName target = onTarget(name);
    Tables.Found table = provide(target, image, key);
    List<String> names = Fields.names(image);
    List<String> keyNames = Fields.exist(key) ? Fields.names(key) : primaryKey(table, names);
    List<Shape.Column> columns = new ArrayList<>();
    List<Layout.Field> fields = new ArrayList<>();
    for (String field : names) {
      TypeName type = table.columns().get(naming.name(field));
      if (type == null) {
        throw lacking("column " + naming.name(field) + " in " + target, image);
      }
      columns.add(
          new Shape.Column(field, Fields.schema(image, field), type, keyNames.contains(field)));
      fields.add(new Layout.Field(field, type.base()));
    }
    return new Shape(
        Fields.form(image),
        Fields.form(key),
        new TargetTable(target.schema(), target.name(), table.primaryKey()),
        new Layout(
            name.toString(), name.schema(), name.name(), fields, keyNames, keyNames.isEmpty()),
        columns);
  }

  private Tables.Found provide(TableName target, Object image, @Nullable Object key)
      throws SQLException {
    Optional<Tables.Found> found = tables.find(target);
    if (options.altersTables() && image instanceof Struct row) {
      List<String> keyNames = Fields.names(key);
      if (found.isEmpty() && key != null && keyNames.isEmpty()) {
        throw new IllegalArgumentException(
            "its key has no fields to make the primary key of %s from. Give the sink the source's key.converter, or create the table"
                .formatted(target));
      }
      Map<String, String> columns = declarations(row, keyNames);
      if (found.isEmpty() || !found.get().columns().keySet().containsAll(columns.keySet())) {
        tables.provide(target, columns, keyNames.stream().map(naming::name).toList());
        found = tables.find(target);
      }
    }
    return found.orElseThrow(() -> lacking("table " + target, image));
  }

  private Map<String, String> declarations(Struct row, List<String> key) {
    Map<String, String> columns = new LinkedHashMap<>();
    for (Field field : row.schema().fields()) {
      String column = naming.name(field.name());
      if (columns.put(column, ColumnTypes.of(field.schema(), key.contains(field.name()))) != null) {
        throw new IllegalArgumentException(
            "two columns of the source get the name %s. Use name.case=preserve".formatted(column));
      }
    }
    if (options.write().softDeletes()) {
      columns.putAll(Tombstones.declarations());
    }
    return columns;
  }

  /** For records without a key of their own; empty if their rows lack a part of it. */
  private List<String> primaryKey(Tables.Found table, List<String> fields) {
    List<String> key =
        fields.stream().filter(field -> table.primaryKey().contains(naming.name(field))).toList();
    return key.size() == table.primaryKey().size() ? key : List.of();
  }

  private TableName onTarget(TableName name) {
    TableName target = name.onTarget(naming);
    if (target.schema().matches("pg_.*|information_schema|tailrace")) {
      throw new IllegalArgumentException(
          "the schema %s is reserved. Leave the topic out, or use schema.mapping"
              .formatted(target.schema()));
    }
    return target;
  }

  private static IllegalArgumentException lacking(String what, Object image) {
    return new IllegalArgumentException(
        "the target has no %s. Create it, or %s"
            .formatted(
                what,
                image instanceof Struct
                    ? "use ddl.mode=tables"
                    : "use a converter with schemas on source and sink"));
  }
}
