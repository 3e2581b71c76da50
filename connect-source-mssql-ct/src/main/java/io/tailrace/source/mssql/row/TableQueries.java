package io.tailrace.source.mssql.row;

import static io.tailrace.source.mssql.jdbc.Session.quote;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tailrace.core.model.Row;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** The three statements that read a user's table. */
public final class TableQueries {
  private TableQueries() {}

  /**
   * Runs one of them.
   *
   * @throws UnreadableTableException if the failure is this table's alone
   */
  public static void run(
      Session session,
      SqlServerTable table,
      String sql,
      List<Object> parameters,
      Session.RowReader reader)
      throws SQLException {
    try {
      session.read(sql, parameters, reader);
    } catch (SQLException e) {
      if (SqlServerErrors.isOfStatement(e)) {
        throw UnreadableTableException.refused(table, e);
      }
      throw e;
    }
  }

  /**
   * The net changes after a version: the operation, whether the row exists, the key as tracking has
   * it, and the row.
   */
  public static String changes(MappedTable table) {
    SqlServerTable source = table.source();
    return "SELECT c.SYS_CHANGE_OPERATION, CASE WHEN t.%s IS NULL THEN 0 ELSE 1 END, %s, %s"
            .formatted(
                quote(source.key().get(0).name()),
                list(table.key(), "c"),
                list(table.fields(), "t"))
        + " FROM CHANGETABLE(CHANGES %1$s, ?) AS c LEFT JOIN %1$s AS t ON %2$s"
            .formatted(source.quoted(), sameKey(source, "t", "c"))
        + " ORDER BY c.SYS_CHANGE_VERSION";
  }

  /** Finds one row that has not changed after a version. */
  public static String unchangedRow(SqlServerTable table) {
    return "SELECT TOP (1) 1 FROM %1$s AS t LEFT JOIN CHANGETABLE(CHANGES %1$s, ?) AS c ON %2$s"
            .formatted(table.quoted(), sameKey(table, "c", "t"))
        + " WHERE c.SYS_CHANGE_VERSION IS NULL";
  }

  /** The first rows in the key's order; if asked, those after a key given by {@link #after}. */
  public static String page(MappedTable table, int rows, boolean afterKey) {
    List<SqlServerColumn> key = table.source().key();
    StringJoiner later = new StringJoiner(" OR ", " WHERE ", "");
    String equalSoFar = "";
    for (SqlServerColumn column : key) {
      later.add("(" + equalSoFar + compare(column, column.descending() ? "<" : ">") + ")");
      equalSoFar += compare(column, "=") + " AND ";
    }
    return "SELECT TOP (%s) %s FROM %s AS t%s ORDER BY %s"
        .formatted(
            rows,
            list(table.fields(), "t"),
            table.source().quoted(),
            afterKey ? later : "",
            key.stream()
                .map(column -> "t." + quote(column.name()) + (column.descending() ? " DESC" : ""))
                .collect(joining(", ")));
  }

  /** The parameters of the page that follows a row. */
  public static List<Object> after(MappedTable table, Row row) {
    String[] values = row.fields();
    List<Object> key = new ArrayList<>();
    List<Object> parameters = new ArrayList<>();
    for (MappedColumn field : table.sourceKey()) {
      String value = requireNonNull(Row.value(values[table.fields().indexOf(field)]));
      key.add(ValueReader.parameter(field, value));
      parameters.addAll(key);
    }
    return parameters;
  }

  /**
   * A parameter of another type would turn the seek into a scan, and could compare in another order
   * than the index has. The collation comes before the cast, since it chooses the code page.
   */
  private static String compare(SqlServerColumn column, String operator) {
    String collation = column.collation().isEmpty() ? "" : " COLLATE " + column.collation();
    return "t.%s %s CAST(?%s AS %s)"
        .formatted(quote(column.name()), operator, collation, column.declaration());
  }

  private static String sameKey(SqlServerTable table, String left, String right) {
    return table.key().stream()
        .map(column -> "%1$s.%3$s = %2$s.%3$s".formatted(left, right, quote(column.name())))
        .collect(joining(" AND "));
  }

  private static String list(List<MappedColumn> fields, String alias) {
    return fields.stream().map(field -> field.select(alias)).collect(joining(", "));
  }
}
