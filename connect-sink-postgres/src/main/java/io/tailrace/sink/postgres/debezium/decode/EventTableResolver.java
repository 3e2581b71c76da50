package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.schema.EventSchema;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.ownership.EventOrigin;
import io.tailrace.sink.postgres.schema.ownership.EventTableClaims.Claim;
import io.tailrace.sink.postgres.table.TableFacts;
import io.tailrace.sink.postgres.table.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the target's table for an event: claims it, has it created or extended, and maps the
 * event's fields to its columns. That is a transaction of its own, once for each change of fields.
 */
public final class EventTableResolver {
  private static final Logger LOG = LoggerFactory.getLogger(EventTableResolver.class);
  private static final String PRIMARY_KEY =
      """
      SELECT attname FROM pg_constraint
      JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
      WHERE conrelid = ?::regclass AND contype = 'p' ORDER BY attnum
      """;

  private final Connection connection;
  private final EventSchema schema;
  private final Naming naming;
  private final boolean altersTables;
  private final Map<EventOrigin, EventMapping> latest = new HashMap<>();

  public EventTableResolver(Connection connection, EventSchema schema, SinkConfig config) {
    this.connection = connection;
    this.schema = schema;
    this.naming = config.naming();
    this.altersTables = config.ddlMode() != DdlMode.NONE;
  }

  /** The mapping for a row and its record's key. */
  EventMapping resolve(EventOrigin origin, Object row, @Nullable Object key) throws SQLException {
    EventMapping mapping = latest.get(origin);
    if (mapping == null
        || !mapping.rowForm().equals(FieldAccess.form(row))
        || !mapping.keyForm().equals(FieldAccess.form(key))) {
      mapping = claimAndMap(claimOf(origin), row, key);
      latest.put(origin, mapping);
    }
    return mapping;
  }

  /** Any mapping with this key. Empty if the target has no such table, and so no row to delete. */
  Optional<EventMapping> resolveKey(EventOrigin origin, Object key) throws SQLException {
    EventMapping mapping = latest.get(origin);
    if (mapping != null && mapping.keyForm().equals(FieldAccess.form(key))) {
      return Optional.of(mapping);
    }
    return read(claimOf(origin).table()).isEmpty()
        ? Optional.empty()
        : Optional.of(resolve(origin, key, key));
  }

  /** A mapping without columns, for a truncate. Empty if the target has no such table. */
  Optional<EventMapping> resolveTable(EventOrigin origin) throws SQLException {
    Claim claim = claimOf(origin);
    return read(claim.table()).isEmpty()
        ? Optional.empty()
        : Optional.of(claimAndMap(claim, Map.of(), null));
  }

  /** Has every table read again, since the user may have mended one. */
  public void forget() {
    latest.clear();
  }

  private EventMapping claimAndMap(Claim claim, Object row, @Nullable Object key)
      throws SQLException {
    try {
      schema.claims().admit(claim);
      EventMapping mapping = map(claim, provide(claim, row, key), row, key);
      schema.claims().save(claim);
      connection.commit();
      return mapping;
    } catch (IllegalArgumentException unreadable) {
      connection.rollback();
      throw unreadable;
    }
  }

  private TableFacts provide(Claim claim, Object row, @Nullable Object key) throws SQLException {
    Optional<TableFacts> found = read(claim.table());
    if (altersTables && row instanceof Struct struct) {
      TableFacts existing = found.orElse(null);
      Table description =
          new EventDescriber(naming).describe(claim.origin().destination(), struct, key, existing);
      if (schema.extend(description, existing)) {
        LOG.info("The table {} now has the columns of {}", claim.table().label(), claim.origin());
        found = read(claim.table());
      }
    }
    return found.orElseThrow(() -> lacking("table " + claim.table().label(), row));
  }

  private EventMapping map(Claim claim, TableFacts facts, Object row, @Nullable Object key)
      throws SQLException {
    TargetTable table =
        new TargetTable(
            claim.table().schema(),
            claim.table().name(),
            Queries.texts(connection, PRIMARY_KEY, facts.name()));
    List<String> names = FieldAccess.names(row);
    List<String> keyNames =
        FieldAccess.hasFields(key) ? FieldAccess.names(key) : keyFields(table, names);
    List<EventMapping.Column> columns = new ArrayList<>();
    for (String field : names) {
      TableFacts.Column stored = facts.columns().get(naming.name(field));
      if (stored == null) {
        throw lacking("column " + naming.name(field) + " in " + claim.table().label(), row);
      }
      columns.add(
          EventMapping.Column.of(
              field, FieldAccess.schema(row, field), stored, keyNames.contains(field)));
    }
    List<Layout.Field> fields =
        columns.stream().map(it -> new Layout.Field(it.name(), it.type().base())).toList();
    Place name = claim.origin().destination();
    Layout layout =
        new Layout(name.label(), name.schema(), name.name(), fields, keyNames, keyNames.isEmpty());
    return new EventMapping(
        FieldAccess.form(row), FieldAccess.form(key), claim, table, facts, layout, columns);
  }

  /** The fields that hold the target's primary key; empty if a part of it is not among them. */
  private List<String> keyFields(TargetTable table, List<String> fields) {
    List<String> key =
        fields.stream().filter(field -> table.key().contains(naming.name(field))).toList();
    return key.size() == table.key().size() ? key : List.of();
  }

  private Claim claimOf(EventOrigin origin) {
    Place asked = origin.destination();
    Place table = new Place(naming.schema(asked.schema()), naming.name(asked.name()));
    if (Naming.isReserved(table.schema()) || table.schema().equals("information_schema")) {
      throw new IllegalArgumentException(
          "the schema %s is reserved. Leave the topic out, or use schema.mapping"
              .formatted(table.schema()));
    }
    return new Claim(origin, table);
  }

  private Optional<TableFacts> read(Place table) throws SQLException {
    return TableFacts.read(connection, new TargetTable(table.schema(), table.name(), List.of()));
  }

  private static IllegalArgumentException lacking(String what, Object row) {
    return new IllegalArgumentException(
        "the target has no %s. Create it, or %s"
            .formatted(
                what,
                row instanceof Struct
                    ? "use ddl.mode=tables"
                    : "use a converter with schemas on source and sink"));
  }
}
