package io.tailrace.sink.postgres.check;

import io.tailrace.core.config.NameList;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** Finds the user's tables that meet a condition. Those of extensions cannot be the source's. */
final class UserTables {
  private static final int MOST_NAMED = 10;

  private static final String QUERY =
      """
      SELECT format('%I.%I', nspname, relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_.*|information_schema|tailrace)$'
        AND NOT EXISTS (
          SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
        AND
      """;

  private UserTables() {}

  /**
   * Their names for a message; empty if there are none. In the condition, {@code c} is pg_class.
   */
  static Optional<String> where(Connection connection, String condition) throws SQLException {
    List<String> tables = Queries.texts(connection, QUERY + condition + " ORDER BY 1");
    return tables.isEmpty() ? Optional.empty() : Optional.of(NameList.some(tables, MOST_NAMED));
  }
}
