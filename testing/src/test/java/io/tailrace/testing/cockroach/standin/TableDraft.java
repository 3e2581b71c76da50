package io.tailrace.testing.cockroach.standin;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Parses column and key definitions into the next version of a table. */
final class TableDraft {
  private static final Map<String, String> ALIASES =
      Map.of("INT", "INT8", "FLOAT", "FLOAT8", "TEXT", "STRING");

  final List<Column> columns = new ArrayList<>();
  final List<Shape.KeyPart> key = new ArrayList<>();
  int families;

  private final Transaction transaction;
  private final Tokens sql;
  private final Table table;

  TableDraft(Transaction transaction, Tokens sql, Table table) {
    this.transaction = transaction;
    this.sql = sql;
    this.table = table;
  }

  /** Everything after the name in CREATE TABLE. */
  void definition() {
    sql.expect("(");
    do {
      if (sql.accept("PRIMARY KEY")) {
        primaryKey();
      } else if (sql.accept("FAMILY")) {
        sql.name();
        sql.parenthesized(sql::name);
        families++;
      } else {
        column();
      }
    } while (sql.accept(","));
    sql.expect(")");
    if (key.isEmpty()) {
      key.add(hidden("rowid", "INT8", Column.Kind.ROWID, "0"));
    }
    if (sql.accept("LOCALITY REGIONAL BY ROW")) {
      String region = AdminStatements.regions(transaction).get(0);
      String type = "public." + AdminStatements.REGION_TYPE;
      key.add(0, hidden("crdb_region", type, Column.Kind.REGION, region));
    }
  }

  Column column() {
    String name = sql.name();
    String type = type();
    boolean nullable = !sql.accept("NOT NULL");
    Column.Kind kind = Column.Kind.PLAIN;
    String fallback = sql.accept("DEFAULT") ? sql.value() : null;
    if (sql.accept("AS (")) {
      fallback = sql.value();
      sql.expect(") VIRTUAL");
      kind = Column.Kind.VIRTUAL;
    }
    boolean isKey = sql.accept("PRIMARY KEY");
    Column column =
        new Column(table.nextColumnId(), name, type, kind, nullable && !isKey, fallback);
    columns.add(column);
    if (isKey) {
      key.add(new Shape.KeyPart(column.id(), false));
      sharding();
    }
    return column;
  }

  String type() {
    String written = sql.type();
    String element = written.replace("[]", "");
    if (transaction.database.enums.containsKey(element)) {
      return "public." + written;
    }
    String upper = element.toUpperCase(Locale.ROOT);
    String type = ALIASES.getOrDefault(upper, upper) + written.substring(element.length());
    return sql.accept("COLLATE") ? type + " COLLATE " + sql.name() : type;
  }

  void primaryKey() {
    Shape named = shape(0, "", "");
    key.clear();
    key.addAll(
        sql.parenthesized(
            () -> new Shape.KeyPart(named.column(sql.name()).id(), sql.accept("DESC"))));
    sharding();
  }

  Shape shape(long oid, String schema, String name) {
    return new Shape(oid, schema, name, List.copyOf(columns), List.copyOf(key), families);
  }

  private void sharding() {
    if (sql.accept("USING HASH")) {
      String name = "crdb_internal_" + columns.size() + "_shard_16";
      int place = transaction.cluster.has(Quirk.SHARD_LAST) ? key.size() : 0;
      key.add(place, hidden(name, "INT8", Column.Kind.SHARD, "0"));
    }
  }

  private Shape.KeyPart hidden(String name, String type, Column.Kind kind, String fallback) {
    Column column = new Column(table.nextColumnId(), name, type, kind, false, fallback);
    columns.add(column);
    return new Shape.KeyPart(column.id(), false);
  }
}
