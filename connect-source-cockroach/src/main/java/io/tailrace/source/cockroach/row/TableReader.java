package io.tailrace.source.cockroach.row;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.source.cockroach.catalog.CockroachTable.Column;
import io.tailrace.source.cockroach.catalog.CockroachTable.IndexPart;
import io.tailrace.source.cockroach.catalog.ColumnType;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** Reads a table as it was at one time. Such reads take no locks and never disturb a writer. */
public record TableReader(Connection connection, RowDecoder decoder, Position time) {

  /**
   * Reads one page in the order of the primary index.
   *
   * @param after what the previous page returned; empty for the first
   * @return where the next page starts; empty after the last
   */
  public List<String> page(List<String> after, int size, Consumer<Row> out) throws SQLException {
    List<IndexPart> index = decoder.table().index();
    List<String> parameters = new ArrayList<>();
    String where = after.isEmpty() ? "" : " WHERE " + beyond(index, after, parameters);
    String order =
        index.stream()
            .map(part -> name(part.column()) + (part.descending() ? " DESC" : ""))
            .collect(joining(", "));
    List<Column> carried = index.stream().map(IndexPart::column).toList();
    return select(carried, where + " ORDER BY " + order + " LIMIT " + size, parameters, size, out);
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
    String name = name(column);
    String query =
        "SELECT " + name + " IS NOT NULL" + from() + " WHERE " + name + " IS NOT NULL LIMIT 1";
    return Queries.holds(connection, query);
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
    List<String> next = new ArrayList<>();
    try (PreparedStatement statement = connection.prepareStatement(query + from() + clauses)) {
      for (int i = 0; i < parameters.size(); i++) {
        statement.setString(i + 1, parameters.get(i));
      }
      try (ResultSet rows = statement.executeQuery()) {
        BitSet jsonNulls = new BitSet();
        for (int count = 1; rows.next(); count++) {
          int field = 2;
          for (int place : jsonPlaces) {
            jsonNulls.set(place, !rows.getBoolean(field++));
          }
          out.accept(decoder.fromQuery(rows.getString(1).getBytes(UTF_8), jsonNulls));
          while (count == last && next.size() < carried.size()) {
            next.add(rows.getString(field++));
          }
        }
      }
    }
    return next;
  }

  /** A tuple comparison follows the index only if all its columns run the same way. */
  private static String beyond(List<IndexPart> index, List<String> after, List<String> parameters) {
    if (index.stream().map(IndexPart::descending).distinct().count() == 1) {
      List<Column> columns = index.stream().map(IndexPart::column).toList();
      parameters.addAll(after);
      return names(columns) + later(index.get(0)) + placeholders(columns);
    }
    List<String> alternatives = new ArrayList<>();
    String equalSoFar = "";
    for (IndexPart part : index) {
      Column column = part.column();
      alternatives.add(equalSoFar + name(column) + later(part) + placeholder(column));
      parameters.addAll(after.subList(0, alternatives.size()));
      equalSoFar += name(column) + " = " + placeholder(column) + " AND ";
    }
    return String.join(" OR ", alternatives);
  }

  private static String later(IndexPart part) {
    return part.descending() ? " < " : " > ";
  }

  private String from() {
    return " FROM " + decoder.table().quotedName() + " AS t AS OF SYSTEM TIME '" + time + "'";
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
