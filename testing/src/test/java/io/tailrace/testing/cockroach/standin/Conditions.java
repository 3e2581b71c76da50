package io.tailrace.testing.cockroach.standin;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/** Parses a WHERE clause: comparisons of columns or tuples with values, AND, OR and IS NULL. */
record Conditions(Tokens sql, Shape shape) {

  Predicate<Map<Integer, String>> where() {
    return sql.accept("WHERE") ? anyOf() : row -> true;
  }

  /** A column, with or without the table's alias. */
  Column column() {
    List<String> path = sql.path();
    return shape.column(path.get(path.size() - 1));
  }

  private Predicate<Map<Integer, String>> anyOf() {
    Predicate<Map<Integer, String>> first = allOf();
    return sql.accept("OR") ? first.or(anyOf()) : first;
  }

  private Predicate<Map<Integer, String>> allOf() {
    Predicate<Map<Integer, String>> first = comparison();
    return sql.accept("AND") ? first.and(allOf()) : first;
  }

  private Predicate<Map<Integer, String>> comparison() {
    if (!sql.accept("(")) {
      return comparison(List.of(column()), false);
    }
    List<Column> columns = new ArrayList<>();
    do {
      columns.add(column());
    } while (sql.accept(","));
    if (sql.accept(")")) {
      return comparison(columns, true);
    }
    // Not a tuple, but a conjunction in parentheses.
    Predicate<Map<Integer, String>> first = comparison(columns, false);
    Predicate<Map<Integer, String>> all = sql.accept("AND") ? first.and(allOf()) : first;
    sql.expect(")");
    return all;
  }

  private Predicate<Map<Integer, String>> comparison(List<Column> columns, boolean tuple) {
    if (sql.accept("IS NOT NULL")) {
      return row -> row.containsKey(columns.get(0).id());
    }
    if (sql.accept("IN")) {
      List<List<String>> choices = sql.parenthesized(() -> values(tuple));
      return row -> choices.stream().anyMatch(values -> compare(columns, row, values) == 0);
    }
    IntPredicate holds = operator();
    List<String> values = values(tuple);
    return row -> holds.test(compare(columns, row, values));
  }

  private List<String> values(boolean tuple) {
    return tuple ? sql.parenthesized(sql::text) : List.of(sql.text());
  }

  private IntPredicate operator() {
    if (sql.accept(">")) {
      return sign -> sign > 0;
    }
    if (sql.accept("<")) {
      return sign -> sign < 0;
    }
    sql.expect("=");
    return sign -> sign == 0;
  }

  private static int compare(List<Column> columns, Map<Integer, String> row, List<String> values) {
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      String value = Objects.requireNonNull(row.get(column.id()), "comparison with NULL");
      int sign = Values.order(column).compare(value, values.get(i));
      if (sign != 0) {
        return sign;
      }
    }
    return 0;
  }
}
