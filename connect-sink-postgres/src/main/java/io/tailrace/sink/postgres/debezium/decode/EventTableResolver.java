package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.model.Layout;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.debezium.value.ColumnTypeMapper;
import io.tailrace.sink.postgres.debezium.value.FieldAccess;
import io.tailrace.sink.postgres.table.TableFacts;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.table.Tombstones;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Fits events to the target's tables, and the tables to events that have a schema. */
public final class EventTableResolver {
  private final Connection connection;
  private final EventTables tables;
  private final EventTableOwners owners;
  private final EventOptions options;
  private final Naming naming;
  private final Map<EventOrigin, EventMapping> latest = new HashMap<>();

  public EventTableResolver(Connection connection, EventTableOwners owners, EventOptions options) {
    this.connection = connection;
    this.tables = new EventTables(connection);
    this.owners = owners;
    this.options = options;
    this.naming = options.write().naming();
  }

  /** The shape of a row and its record's key. */
  EventMapping of(EventOrigin origin, Object image, @Nullable Object key) throws SQLException {
    EventMapping shape = latest.get(origin);
    if (shape == null
        || !shape.rowForm().equals(FieldAccess.form(image))
        || !shape.keyForm().equals(FieldAccess.form(key))) {
      EventTableOwners.Claim claim = claimOf(origin);
      try {
        owners.admit(claim);
        shape = fit(claim, image, key);
        owners.save(claim);
      } catch (IllegalArgumentException unreadable) {
        connection.rollback();
        throw unreadable;
      }
      connection.commit();
      latest.put(origin, shape);
    }
    return shape;
  }

  /** Any shape with this key. Empty if the target has no such table, and so no row to delete. */
  Optional<EventMapping> ofKey(EventOrigin origin, Object key) throws SQLException {
    EventMapping shape = latest.get(origin);
    if (shape != null && shape.keyForm().equals(FieldAccess.form(key))) {
      return Optional.of(shape);
    }
    return tables.find(claimOf(origin).table()).isEmpty()
        ? Optional.empty()
        : Optional.of(of(origin, key, key));
  }

  /** Its record has no key, so it must not be the one to create the table. */
  DecodedEvent truncate(EventOrigin origin) throws SQLException {
    EventTableOwners.Claim claim = claimOf(origin);
    Optional<EventTables.Found> found = tables.find(claim.table());
    if (found.isEmpty()) {
      return DecodedEvent.NONE;
    }
    owners.admit(claim);
    owners.save(claim);
    connection.commit();
    return new DecodedEvent.Truncate(claim, targetTable(claim, found.get()));
  }

  /** The user may have mended a table. */
  public void forget() {
    latest.clear();
  }

  private EventMapping fit(EventTableOwners.Claim claim, Object image, @Nullable Object key)
      throws SQLException {
    EventTables.Found table = provide(claim.table(), image, key);
    List<String> names = FieldAccess.names(image);
    List<String> keyNames =
        FieldAccess.exist(key) ? FieldAccess.names(key) : primaryKey(table, names);
    List<EventMapping.Column> columns = new ArrayList<>();
    for (String field : names) {
      TableFacts.Column stored = table.destination().columns().get(naming.name(field));
      if (stored == null) {
        throw lacking("column " + naming.name(field) + " in " + claim.table(), image);
      }
      columns.add(
          EventMapping.Column.of(
              field, FieldAccess.schema(image, field), stored, keyNames.contains(field)));
    }
    List<Layout.Field> fields =
        columns.stream().map(it -> new Layout.Field(it.name(), it.type().base())).toList();
    EventTableName name = claim.origin().destination();
    return new EventMapping(
        FieldAccess.form(image),
        FieldAccess.form(key),
        claim,
        targetTable(claim, table),
        table.destination(),
        new Layout(
            name.toString(), name.schema(), name.name(), fields, keyNames, keyNames.isEmpty()),
        columns);
  }

  private EventTables.Found provide(EventTableName target, Object image, @Nullable Object key)
      throws SQLException {
    Optional<EventTables.Found> found = tables.find(target);
    if (options.altersTables() && image instanceof Struct row) {
      List<String> keyNames = FieldAccess.names(key);
      if (found.isEmpty() && key != null && keyNames.isEmpty()) {
        throw new IllegalArgumentException(
            "its key has no fields to make the primary key of %s from. Give the sink the source's key.converter, or create the table"
                .formatted(target));
      }
      Map<String, String> columns = missing(row, keyNames, found.orElse(null));
      if (found.isEmpty() || !columns.isEmpty()) {
        tables.provide(
            target, found.isPresent(), columns, keyNames.stream().map(naming::name).toList());
        found = tables.find(target);
      }
    }
    return found.orElseThrow(() -> lacking("table " + target, image));
  }

  /** The declaration of each column that the table lacks. */
  private Map<String, String> missing(
      Struct row, List<String> key, EventTables.@Nullable Found table) {
    Set<String> present = table == null ? Set.of() : table.destination().columns().keySet();
    Set<String> names = new HashSet<>();
    Map<String, String> columns = new LinkedHashMap<>();
    for (Field field : row.schema().fields()) {
      String column = naming.name(field.name());
      if (!names.add(column)) {
        throw new IllegalArgumentException(
            "two columns of the source get the name %s. Use name.case=preserve".formatted(column));
      }
      if (!present.contains(column)) {
        columns.put(column, declaration(field, key.contains(field.name()), table != null));
      }
    }
    if (options.write().softDeletes()) {
      columns.putAll(Tombstones.declarations());
      columns.keySet().removeAll(present);
    }
    return columns;
  }

  private static String declaration(Field field, boolean key, boolean added) {
    try {
      String type = ColumnTypeMapper.of(field.schema(), key);
      return added ? type + ColumnTypeMapper.defaultClause(field.schema(), type) : type;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          "the column %s cannot be created: %s".formatted(field.name(), e.getMessage()), e);
    }
  }

  /** For records without a key of their own; empty if their rows lack a part of it. */
  private List<String> primaryKey(EventTables.Found table, List<String> fields) {
    List<String> key =
        fields.stream().filter(field -> table.primaryKey().contains(naming.name(field))).toList();
    return key.size() == table.primaryKey().size() ? key : List.of();
  }

  private EventTableOwners.Claim claimOf(EventOrigin origin) {
    EventTableName target = origin.destination().onTarget(naming);
    if (target.schema().matches("pg_.*|information_schema|tailrace")) {
      throw new IllegalArgumentException(
          "the schema %s is reserved. Leave the topic out, or use schema.mapping"
              .formatted(target.schema()));
    }
    return new EventTableOwners.Claim(origin, target);
  }

  private static TargetTable targetTable(EventTableOwners.Claim claim, EventTables.Found found) {
    return new TargetTable(claim.table().schema(), claim.table().name(), found.primaryKey());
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
