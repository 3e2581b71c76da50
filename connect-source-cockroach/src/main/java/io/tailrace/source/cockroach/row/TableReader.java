package io.tailrace.source.cockroach.row;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.keyset.KeyColumn;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.source.cockroach.catalog.CockroachTable.Column;
import io.tailrace.source.cockroach.catalog.CockroachTable.IndexPart;
import io.tailrace.source.cockroach.catalog.ColumnType;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** Reads a table as it was at one time. Such reads take no locks and never disturb a writer. */
public record TableReader(Pool<Connection> connections, RowDecoder decoder, Position time) {
  /**
   * Reads one chunk in the order of the primary index.
   *
   * @param after what the previous chunk returned; empty for the first
   * @return the last row's values in that index; empty if the table ended before the limit
   */
  public List<String> chunk(List<String> after, int limit, Consumer<Row> out) throws SQLException {
    List<IndexPart> index = decoder.table().index();
    List<Column> columns = index.stream().map(IndexPart::column).toList();
    List<KeyColumn> key = index.stream().map(TableReader::keyColumn).toList();
    String order = " ORDER BY " + KeyColumn.order(key) + " LIMIT " + limit;
    if (after.isEmpty()) {
      return select(columns, order, after, limit, out);
    }
    // A tuple comparison follows the index only if all its columns run the same way.
    boolean descending = index.get(0).descending();
    if (index.stream().allMatch(part -> part.descending() == descending)) {
      String later = names(columns) + (descending ? " < " : " > ") + placeholders(columns);
      return select(columns, " WHERE " + later + order, after, limit, out);
    }
    String where = " WHERE " + KeyColumn.after(key);
    return select(columns, where + order, KeyColumn.parameters(after), limit, out);
  }

  /** Reads the rows that have these keys. */
  public List<Row> rows(List<List<String>> keys) throws SQLException {
    List<Column> key = decoder.table().key();
    String tuples = String.join(", ", Collections.nCopies(keys.size(), placeholders(key)));
    List<String> parameters = keys.stream().flatMap(List::stream).toList();
    List<Row> rows = new ArrayList<>();
    select(List.of(), " WHERE " + names(key) + " IN (" + tuples + ")", parameters, 0, rows::add);
    return rows;
  }

  /** Whether any row has a value in the column. */
  public boolean hasValues(Column column) throws SQLException {
    String hasValue = name(column) + " IS NOT NULL";
    String query = "SELECT " + hasValue + from() + " WHERE " + hasValue + " LIMIT 1";
    return connections.use(connection -> Queries.holds(connection, query));
  }

  /** Returns the {@code carried} columns of row number {@code last} as text, if there is one. */
  private List<String> select(
      List<Column> carried, String clauses, List<String> parameters, int last, Consumer<Row> out)
      throws SQLException {
    List<Column> columns = decoder.table().columns();
    List<Column> jsonColumns =
        columns.stream().filter(each -> each.type().form() == ColumnType.Form.JSON).toList();
    int[] jsonPlaces = jsonColumns.stream().mapToInt(columns::indexOf).toArray();
    StringBuilder query =
        new StringBuilder("SELECT json_build_array" + names(columns) + "::STRING");
    jsonColumns.forEach(column -> query.append(", ").append(name(column)).append(" IS NULL"));
    carried.forEach(column -> query.append(", ").append(name(column)).append("::STRING"));
    String sql = query + from() + clauses;
    List<String> next = new ArrayList<>();
    BitSet jsonNulls = new BitSet();
    Queries.RowReader<Boolean> reader =
        result -> {
          int field = 2;
          for (int place : jsonPlaces) {
            jsonNulls.set(place, !result.getBoolean(field++));
          }
          out.accept(decoder.fromQuery(result.getString(1).getBytes(UTF_8), jsonNulls));
          while (result.getRow() == last && next.size() < carried.size()) {
            next.add(result.getString(field++));
          }
          return true;
        };
    connections.use(connection -> Queries.list(connection, sql, reader, parameters.toArray()));
    return next;
  }

  private String from() {
    return " FROM " + decoder.table().quotedName() + " AS t AS OF SYSTEM TIME '" + time + "'";
  }

  private static KeyColumn keyColumn(IndexPart part) {
    return new KeyColumn(name(part.column()), placeholder(part.column()), part.descending());
  }

  /**
   * With the alias, or ORDER BY would sort by the text that the select list gives the same name.
   */
  private static String name(Column column) {
    return "t." + Quote.name(column.name());
  }

  private static String placeholder(Column column) {
    return "?::STRING::" + column.type().sql();
  }

  private static String names(List<Column> columns) {
    return columns.stream().map(TableReader::name).collect(joining(", ", "(", ")"));
  }

  private static String placeholders(List<Column> columns) {
    return columns.stream().map(TableReader::placeholder).collect(joining(", ", "(", ")"));
  }
}
