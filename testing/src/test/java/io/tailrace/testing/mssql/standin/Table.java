package io.tailrace.testing.mssql.standin;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * A table's definition with its storage. DDL replaces the whole object, so a running read finishes
 * on the old one, as if the DDL had waited for its lock.
 *
 * @param lastColumnId the highest column id that the table ever had
 * @param definedAt the tick of the last DDL
 */
record Table(
    long id,
    TableName name,
    List<Column> columns,
    List<KeyPart> key,
    int lastColumnId,
    Rows rows,
    Optional<History> history,
    long definedAt) {

  /** A column of the primary key. */
  record KeyPart(int columnId, boolean descending) {}

  static Table create(long id, TableName name, List<Column> columns, List<KeyPart> key) {
    Rows rows = new Rows(order(keyColumns(columns, key)));
    return new Table(id, name, columns, key, columns.size(), rows, Optional.empty(), 0);
  }

  List<Column> keyColumns() {
    return keyColumns(columns, key);
  }

  private static List<Column> keyColumns(List<Column> columns, List<KeyPart> key) {
    return key.stream()
        .flatMap(part -> columns.stream().filter(column -> column.id() == part.columnId()))
        .toList();
  }

  /** Orders keys; a prefix comes before the keys that begin with it. */
  static Comparator<List<Object>> order(List<Column> columns) {
    return (left, right) -> {
      for (int i = 0; i < Math.min(left.size(), right.size()); i++) {
        int sign = columns.get(i).type().compare(left.get(i), right.get(i));
        if (sign != 0) {
          return sign;
        }
      }
      return Integer.compare(left.size(), right.size());
    };
  }

  /** Picks a row's key. A table without one can be defined but holds no rows. */
  UnaryOperator<List<Object>> keyOfRow() {
    int[] places = keyColumns().stream().mapToInt(columns::indexOf).toArray();
    return row -> {
      if (places.length == 0) {
        throw SqlError.unknown("rows without a primary key");
      }
      return Arrays.stream(places).mapToObj(row::get).toList();
    };
  }

  /** A table of other columns, with the latest rows as {@code rewrite} makes them. */
  Table rewritten(List<Column> newColumns, UnaryOperator<List<Object>> rewrite) {
    int last = newColumns.stream().mapToInt(Column::id).reduce(lastColumnId, Math::max);
    Rows copy = new Rows(order(keyColumns()));
    Table table = new Table(id, name, newColumns, key, last, copy, history, definedAt);
    UnaryOperator<List<Object>> keyOf = table.keyOfRow();
    rows.from(List.of(), () -> Long.MAX_VALUE)
        .map(rewrite)
        .forEach(row -> copy.put(keyOf.apply(row), Optional.of(row), 0));
    return table;
  }

  Table emptied() {
    Rows none = new Rows(order(keyColumns()));
    return new Table(id, name, columns, key, lastColumnId, none, history, definedAt);
  }

  Table renamed(TableName newName) {
    return new Table(id, newName, columns, key, lastColumnId, rows, history, definedAt);
  }

  Table tracked(Optional<History> newHistory) {
    return new Table(id, name, columns, key, lastColumnId, rows, newHistory, definedAt);
  }

  Table definedAt(long tick) {
    return new Table(id, name, columns, key, lastColumnId, rows, history, tick);
  }
}
