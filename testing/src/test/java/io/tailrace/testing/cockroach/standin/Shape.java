package io.tailrace.testing.cockroach.standin;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One version of a table's definition. */
record Shape(
    long oid, String schema, String name, List<Column> columns, List<KeyPart> key, int families) {

  record KeyPart(int column, boolean descending) {}

  Column column(String columnName) {
    return columns.stream()
        .filter(column -> column.name().equals(columnName))
        .findFirst()
        .orElseThrow(() -> new SqlError("42703", "column \"" + columnName + "\" does not exist"));
  }

  Column column(int id) {
    return columns.stream().filter(column -> column.id() == id).findFirst().orElseThrow();
  }

  List<Column> keyColumns() {
    return key.stream().map(part -> column(part.column())).toList();
  }

  /** Orders rows as the primary index does. */
  Comparator<Map<Integer, String>> keyOrder() {
    return order(key);
  }

  Comparator<Map<Integer, String>> order(List<KeyPart> parts) {
    return parts.stream().map(this::order).reduce(Comparator::thenComparing).orElseThrow();
  }

  private Comparator<Map<Integer, String>> order(KeyPart part) {
    Comparator<String> values = Values.order(column(part.column()));
    return Comparator.comparing(
        row -> Objects.requireNonNull(row.get(part.column())),
        part.descending() ? values.reversed() : values);
  }

  Shape with(List<Column> newColumns) {
    return new Shape(oid, schema, name, List.copyOf(newColumns), key, families);
  }
}
