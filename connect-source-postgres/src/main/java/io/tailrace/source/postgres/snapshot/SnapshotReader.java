package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.encoding.StrayBytes;
import java.sql.Connection;
import java.sql.SQLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Runs short transactions that all see one exported snapshot, on pooled connections. */
record SnapshotReader(Pool<Connection> connections, String snapshotName) {
  /** Begins a transaction that sees an exported snapshot. */
  static void begin(Connection connection, String snapshotName) throws SQLException {
    connection.setAutoCommit(false);
    try {
      Queries.executeVerbatim(
          connection,
          "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET TRANSACTION SNAPSHOT "
              + Quote.literal(snapshotName));
    } catch (SQLException e) {
      if (SqlStates.is(e, "22023", "42704", "55000")) {
        throw new SQLException("The session that held the snapshot has ended", "08006", e);
      }
      throw e;
    }
  }

  <T> T inSnapshot(Pool.Work<Connection, T> work) throws SQLException {
    return connections.use(
        connection -> {
          begin(connection, snapshotName);
          T result = work.on(connection);
          connection.setAutoCommit(true); // Commits.
          return result;
        });
  }

  /** The same for work on one table. A failure that would only recur breaks the table. */
  <T> T onTable(Table table, Pool.Work<Connection, T> work) throws SQLException {
    return inSnapshot(
        connection -> {
          try {
            return work.on(connection);
          } catch (PSQLException e) {
            if (connection.isClosed() || isTransient(e)) {
              throw e;
            }
            throw new BrokenTableException(
                ("The table %s cannot be copied: %s. Remove the cause and run `tailrace resync` for the table,"
                        + " or list it in tables.exclude.")
                    .formatted(table.label(), StrayBytes.shorten(SqlStates.message(e))));
          }
        });
  }

  /**
   * An error with a context is from a user's function, which may give it any SQLSTATE. Only a real
   * wait for a lock is then another session's doing.
   */
  private static boolean isTransient(PSQLException failure) {
    ServerErrorMessage error = failure.getServerErrorMessage();
    return error == null
        || (SqlStates.isTransient(failure) && error.getWhere() == null)
        || (SqlStates.is(failure, "55P03") && "ProcessInterrupts".equals(error.getRoutine()))
        || "DeadLockReport".equals(error.getRoutine());
  }
}
