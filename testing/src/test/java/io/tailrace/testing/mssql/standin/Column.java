package io.tailrace.testing.mssql.standin;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A column of a table, a view or a result.
 *
 * @param source what fills the column: its default, or for a computed column its definition
 */
record Column(
    int id,
    String name,
    SqlType type,
    boolean nullable,
    Optional<Expression> source,
    boolean computed,
    boolean masked,
    boolean encrypted,
    Period period) {

  /** A column's part in a period, as {@code generated_always_type} numbers it. */
  record Period(long part, boolean hidden) {
    static final Period NONE = new Period(0, false);
    static final long START = 1;
    static final long END = 2;
  }

  static Column of(String name, SqlType type) {
    return new Column(0, name, type, true, Optional.empty(), false, false, false, Period.NONE);
  }

  /** The place of the named column, or -1. */
  static int find(List<Column> columns, String name) {
    return IntStream.range(0, columns.size())
        .filter(i -> columns.get(i).name.equalsIgnoreCase(name))
        .findFirst()
        .orElse(-1);
  }

  static int placeOf(List<Column> columns, String name) {
    int place = find(columns, name);
    if (place < 0) {
      throw invalid(name);
    }
    return place;
  }

  static SqlError invalid(String name) {
    return new SqlError(207, "Invalid column name '" + name + "'.");
  }

  Column identified(int newId, String newName) {
    return new Column(newId, newName, type, nullable, source, computed, masked, encrypted, period);
  }

  Column typed(SqlType newType, boolean newNullable) {
    return new Column(id, name, newType, newNullable, source, computed, masked, encrypted, period);
  }
}
