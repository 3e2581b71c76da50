package io.tailrace.testing.mssql.standin;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** What stands in a FROM clause, opened. */
interface Relation {
  List<Column> columns();

  /** The rows, less some for which the condition cannot hold. */
  Stream<List<Object>> scan(Expression where);

  /** The columns by which {@link #scan} is ordered. */
  default List<Column> order() {
    return List.of();
  }

  /** Finds the rows that have given values in these columns. */
  default Function<List<Object>, List<List<Object>>> index(List<Column> by) {
    int[] places = by.stream().mapToInt(columns()::indexOf).toArray();
    Map<List<Object>, List<List<Object>>> index = new TreeMap<>(Table.order(by));
    scan(Expression.TRUE)
        .forEach(
            row ->
                index
                    .computeIfAbsent(
                        Arrays.stream(places).mapToObj(row::get).toList(), key -> new ArrayList<>())
                    .add(row));
    return key -> index.getOrDefault(key, List.of());
  }

  /** Rows that were computed when the statement began. */
  record Listed(List<Column> columns, List<List<Object>> rows) implements Relation {
    @Override
    public Stream<List<Object>> scan(Expression where) {
      return rows.stream();
    }
  }

  /** A user table. Without a snapshot, each row is the latest at the time it is read. */
  record Stored(Table table, Session session) implements Relation {
    @Override
    public List<Column> columns() {
      return table.columns();
    }

    @Override
    public List<Column> order() {
      return table.keyColumns();
    }

    @Override
    public Stream<List<Object>> scan(Expression where) {
      if (table.key().isEmpty()) {
        return Stream.empty();
      }
      Column first = order().get(0);
      int place = columns().indexOf(first);
      Expression.Range range = where.range(first, session);
      Object high = range.high();
      return table
          .rows()
          .from(List.of(range.low()), () -> session.sees().tick())
          .takeWhile(row -> high == Null.NULL || first.type().compare(row.get(place), high) <= 0);
    }

    @Override
    public Function<List<Object>, List<List<Object>>> index(List<Column> by) {
      if (!by.equals(order())) {
        throw SqlError.unknown("a join to a table by other than its whole key");
      }
      return key -> table.rows().get(key, session.sees().tick()).map(List::of).orElse(List.of());
    }
  }
}
