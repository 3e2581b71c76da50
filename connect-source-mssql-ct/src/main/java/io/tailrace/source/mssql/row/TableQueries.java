package io.tailrace.source.mssql.row;

import static io.tailrace.source.mssql.jdbc.Session.quote;
import static java.util.stream.Collectors.joining;

import io.tailrace.core.source.keyset.KeyColumn;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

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
  public static String chunk(MappedTable table, int rows, boolean afterKey) {
    List<KeyColumn> key = table.source().key().stream().map(TableQueries::keyColumn).toList();
    String where = afterKey ? " WHERE " + KeyColumn.after(key) : "";
    return "SELECT TOP (%s) %s FROM %s AS t%s ORDER BY %s"
        .formatted(
            rows, list(table.fields(), "t"), table.source().quoted(), where, KeyColumn.order(key));
  }

  /** The parameters of the chunk that follows a key; none for an empty key. */
  public static List<Object> after(MappedTable table, List<String> key) {
    List<Object> values = new ArrayList<>();
    for (int i = 0; i < key.size(); i++) {
      values.add(ValueReader.parameter(table.sourceKey().get(i).target().type(), key.get(i)));
    }
    return KeyColumn.parameters(values);
  }

  /**
   * A parameter of another type would turn the seek into a scan, and could compare in another order
   * than the index has. The collation comes before the cast, since it chooses the code page.
   */
  private static KeyColumn keyColumn(SqlServerColumn column) {
    String collation = column.collation().isEmpty() ? "" : " COLLATE " + column.collation();
    String placeholder = "CAST(?%s AS %s)".formatted(collation, column.declaration());
    return new KeyColumn("t." + quote(column.name()), placeholder, column.descending());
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
