package io.tailrace.source.mssql.row;

import io.tailrace.core.model.Table;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A column of the mirrored table, and how its value is obtained.
 *
 * @param expression what to select, given a reference to the source's column
 */
public record MappedColumn(
    Table.Column target, SqlServerColumn source, UnaryOperator<String> expression, Reader reader) {

  /** Reads one value as PostgreSQL's text. */
  public interface Reader {
    @Nullable String read(ResultSet row, int column) throws SQLException;
  }

  String select(String alias) {
    return expression.apply(alias + '.' + Session.quote(source.name()));
  }
}
