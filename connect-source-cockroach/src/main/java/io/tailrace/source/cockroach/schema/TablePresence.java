package io.tailrace.source.cockroach.schema;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import java.sql.Connection;
import java.sql.SQLException;

/** What a query finds of a table at some time. It tells more than the catalog, which omits some. */
enum TablePresence {
  ABSENT,
  READABLE,
  FORBIDDEN,
  IMPORTING,
  RESTORING,
  /** The server no longer has the history of that time. */
  UNKNOWN;

  /** By id, since a name can have stood for several tables. */
  static TablePresence of(Connection connection, String table, Position time) throws SQLException {
    try {
      Queries.execute(
          connection,
          "SELECT 1 FROM [" + table + " AS t] AS OF SYSTEM TIME '" + time + "' LIMIT 0");
      return READABLE;
    } catch (SQLException e) {
      return switch (ErrorKind.of(e)) {
        case TRANSIENT -> throw e;
        case FORBIDDEN -> FORBIDDEN;
        case TABLE_IMPORTING -> IMPORTING;
        case TABLE_RESTORING -> RESTORING;
        case HISTORY_GONE -> UNKNOWN;
        default -> ABSENT;
      };
    }
  }
}
