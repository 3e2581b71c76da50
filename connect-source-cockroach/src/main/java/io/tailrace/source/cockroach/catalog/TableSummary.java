package io.tailrace.source.cockroach.catalog;

import static java.util.stream.Collectors.toMap;

import io.tailrace.core.selection.SourceRelation;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * What a few queries tell about a table, however many tables there are. It is enough to see that a
 * table has changed. They stay clear of {@code crdb_internal}, which newer servers refuse.
 *
 * @param keyName the name of the primary key, and of its index
 * @param key the names of the primary key's columns
 * @param indexOid the oid of the primary index
 * @param filtered whether row-level security applies to the user's queries
 */
record TableSummary(
    String id,
    String schema,
    String name,
    List<Attribute> columns,
    String keyName,
    List<String> key,
    String indexOid,
    boolean filtered) {

  /**
   * A column.
   *
   * @param type empty if it cannot be mirrored
   */
  record Attribute(
      int id,
      String name,
      String typeName,
      Optional<ColumnType> type,
      boolean hidden,
      boolean virtual) {}

  private static final String SYSTEM_SCHEMAS =
      "('pg_catalog', 'information_schema', 'crdb_internal', 'pg_extension')";
  private static final String ATTRIBUTES =
      """
      SELECT c.oid::INT8, n.nspname, c.relname, a.attnum, a.attname, a.attgenerated, a.atttypid::INT8
      FROM pg_catalog.pg_class c
      JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
      JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid
      WHERE c.relkind = 'r' AND c.relpersistence = 'p' AND a.attnum > 0 AND NOT a.attisdropped
        AND n.nspname NOT IN %s
      ORDER BY 1, 4"""
          .formatted(SYSTEM_SCHEMAS);
  private static final String COLUMNS =
      """
      SELECT table_schema, table_name, column_name, crdb_sql_type, is_hidden
      FROM information_schema.columns
      WHERE table_catalog = current_database() AND table_schema NOT IN %s"""
          .formatted(SYSTEM_SCHEMAS);
  private static final String KEYS =
      """
      SELECT table_schema, table_name, constraint_name, column_name
      FROM information_schema.table_constraints
      JOIN information_schema.key_column_usage
        USING (table_catalog, table_schema, table_name, constraint_name)
      WHERE constraint_type = 'PRIMARY KEY'
      ORDER BY ordinal_position""";
  private static final String ENUMS =
      """
      SELECT t.oid::INT8, t.typarray::INT8, n.nspname, t.typname, e.enumlabel
      FROM pg_catalog.pg_enum e
      JOIN pg_catalog.pg_type t ON t.oid = e.enumtypid
      JOIN pg_catalog.pg_namespace n ON n.oid = t.typnamespace
      ORDER BY e.enumsortorder""";
  private static final String TABLES =
      """
      SELECT c.oid::INT8, i.indexrelid::INT8,
        CASE WHEN c.relrowsecurity
          THEN c.relforcerowsecurity OR NOT pg_has_role(c.relowner, 'USAGE') ELSE false END
      FROM pg_catalog.pg_class c
      JOIN pg_catalog.pg_index i ON i.indrelid = c.oid
      WHERE i.indisprimary""";
  private static final String BYPASSES_ROW_SECURITY =
      """
      SELECT rolbypassrls OR pg_has_role('admin', 'MEMBER')
      FROM pg_catalog.pg_roles WHERE rolname = current_user""";

  SourceRelation relation() {
    return SourceRelation.table(
        id, schema, name, columns.stream().collect(toMap(Attribute::id, Attribute::name)));
  }

  static List<TableSummary> readAll(Connection connection) throws SQLException {
    Map<String, ColumnType> enums = enums(connection);
    Map<List<String>, List<List<String>>> details = grouped(connection, COLUMNS, 3);
    Map<List<String>, List<List<String>>> keys = grouped(connection, KEYS, 2);
    Map<String, String> indexOids = new HashMap<>();
    Set<String> filtered = new HashSet<>();
    for (List<String> table : Queries.list(connection, TABLES, TableSummary::fields)) {
      indexOids.put(table.get(0), table.get(1));
      if (table.get(2).startsWith("t")) {
        filtered.add(table.get(0));
      }
    }
    if (!filtered.isEmpty() && Queries.holds(connection, BYPASSES_ROW_SECURITY)) {
      filtered.clear();
    }
    List<TableSummary> tables = new ArrayList<>();
    for (Map.Entry<List<String>, List<List<String>>> table :
        grouped(connection, ATTRIBUTES, 3).entrySet()) {
      String id = table.getKey().get(0);
      String schema = table.getKey().get(1);
      String name = table.getKey().get(2);
      List<Attribute> columns = new ArrayList<>();
      for (List<String> column : table.getValue()) {
        // information_schema has no row where the user has no privilege.
        details
            .getOrDefault(List.of(schema, name, column.get(1)), List.of())
            .forEach(detail -> columns.add(attribute(column, detail, enums)));
      }
      List<List<String>> key = keys.getOrDefault(List.of(schema, name), List.of());
      String keyName = key.isEmpty() ? "" : key.get(0).get(0);
      String indexOid = indexOids.getOrDefault(id, "");
      tables.add(
          new TableSummary(
              id, schema, name, columns, keyName, field(key, 1), indexOid, filtered.contains(id)));
    }
    return tables;
  }

  private static Attribute attribute(
      List<String> column, List<String> detail, Map<String, ColumnType> enums) {
    String typeName = detail.get(0);
    return new Attribute(
        Integer.parseInt(column.get(0)),
        column.get(1),
        typeName,
        Optional.ofNullable(enums.get(column.get(3))).or(() -> ColumnType.of(typeName)),
        detail.get(1).equals("YES"),
        column.get(2).equals("v"));
  }

  /** Enums and their arrays, by oid. */
  private static Map<String, ColumnType> enums(Connection connection) throws SQLException {
    Map<String, ColumnType> types = new HashMap<>();
    grouped(connection, ENUMS, 4)
        .forEach(
            (type, labels) -> {
              String name = Quote.name(type.get(2), type.get(3));
              types.put(type.get(0), ColumnType.ofEnum(name, field(labels, 0), false));
              types.put(type.get(1), ColumnType.ofEnum(name, field(labels, 0), true));
            });
    return types;
  }

  /** The rest of each row, by its first {@code width} fields. */
  private static Map<List<String>, List<List<String>>> grouped(
      Connection connection, String query, int width) throws SQLException {
    Map<List<String>, List<List<String>>> groups = new LinkedHashMap<>();
    for (List<String> row : Queries.list(connection, query, TableSummary::fields)) {
      groups
          .computeIfAbsent(row.subList(0, width), unused -> new ArrayList<>())
          .add(row.subList(width, row.size()));
    }
    return groups;
  }

  private static List<String> fields(ResultSet row) throws SQLException {
    List<String> fields = new ArrayList<>();
    for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
      fields.add(Objects.requireNonNullElse(row.getString(i), ""));
    }
    return fields;
  }

  private static List<String> field(List<List<String>> rows, int index) {
    return rows.stream().map(row -> row.get(index)).toList();
  }
}
