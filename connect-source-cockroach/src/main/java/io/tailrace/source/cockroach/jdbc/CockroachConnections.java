package io.tailrace.source.cockroach.jdbc;

import io.tailrace.core.runtime.Pool;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Opens connections in autocommit, with the settings that the source relies on. */
public final class CockroachConnections {
  /**
   * A feed that catches up and a query that scans a table are silent for long. Keepalives find a
   * vanished host sooner; this is for a frozen one.
   */
  private static final Duration SILENCE = Duration.ofMinutes(15);

  /** Each may be unknown to the server, which then behaves as asked anyway. */
  private static final List<String> SETTINGS =
      List.of(
          "timezone = 'UTC'",
          "bytea_output = 'hex'",
          "datestyle = 'ISO, MDY'",
          "intervalstyle = 'postgres'",
          "extra_float_digits = 3",
          "default_transaction_isolation = 'serializable'",
          "row_security = 'off'",
          "statement_timeout = 0",
          "transaction_timeout = 0",
          "idle_in_transaction_session_timeout = 0",
          "autocommit_before_ddl = false");

  private CockroachConnections() {}

  public static Pool<Connection> to(ConnectionUrl url) {
    return new Pool<>(() -> open(url), Sessions::abort);
  }

  private static Connection open(ConnectionUrl url) throws SQLException {
    // Every query names a timestamp of its own, so none is worth preparing on the server.
    Connection connection = Sessions.openUnpinned(url, "tailrace", Map.of("prepareThreshold", "0"));
    try {
      pin(connection);
      Sessions.tolerateSilence(connection, SILENCE);
      return connection;
    } catch (SQLException e) {
      Sessions.abort(connection);
      throw e;
    }
  }

  private static void pin(Connection connection) throws SQLException {
    for (String setting : SETTINGS) {
      try {
        Queries.execute(connection, "SET " + setting);
      } catch (SQLException e) {
        if (!SqlStates.is(e, "42704", "0A000")) {
          throw e;
        }
      }
    }
  }
}
