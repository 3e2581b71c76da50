package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.encoding.StrayBytes;
import io.tailrace.source.postgres.jdbc.Connections;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** The connections that read one snapshot, each in short transactions. */
final class SnapshotConnections {
  /** The time-outs take a frozen worker's locks away, whether it was reading or about to. */
  private static final String SETTINGS =
      """
      SET max_parallel_workers_per_gather = 0;
      SET lock_timeout = '20s';
      SET idle_in_transaction_session_timeout = '30s';
      SET tcp_user_timeout = '30s'
      """;

  private final Connections connections;
  private final Connection holder;
  private final String snapshot;
  private final Queue<Connection> idle = new ConcurrentLinkedQueue<>();
  private volatile boolean closed;

  interface Work<T> {
    T on(Connection connection) throws SQLException;
  }

  private SnapshotConnections(Connections connections, Connection holder, String snapshot) {
    this.connections = connections;
    this.holder = holder;
    this.snapshot = snapshot;
  }

  /** Takes over a snapshot, so that it outlasts the session that exported it. */
  static SnapshotConnections of(Connections connections, String exported) throws SQLException {
    Connection holder = connections.open();
    try (Statement statement = holder.createStatement()) {
      begin(holder, exported);
      ResultSet again = statement.executeQuery("SELECT pg_export_snapshot()");
      again.next();
      return new SnapshotConnections(connections, holder, again.getString(1));
    } catch (SQLException | RuntimeException e) {
      Sessions.abort(holder);
      throw e;
    }
  }

  /** Does the work in a transaction of its own that sees the snapshot. */
  <T> T inSnapshot(Work<T> work) throws SQLException {
    return now(
        connection -> {
          begin(connection, snapshot);
          T result = work.on(connection);
          connection.commit();
          connection.setAutoCommit(true);
          return result;
        });
  }

  /** The same for work on one table, which breaks if it would only fail again. */
  <T> T onTable(Table table, Work<T> work) throws SQLException {
    return inSnapshot(
        connection -> {
          try {
            return work.on(connection);
          } catch (PSQLException e) {
            if (connection.isClosed() || mayPass(e)) {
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
  private static boolean mayPass(PSQLException failure) {
    ServerErrorMessage error = failure.getServerErrorMessage();
    return error == null
        || (SqlStates.isTransient(failure) && error.getWhere() == null)
        || (SqlStates.is(failure, "55P03") && "ProcessInterrupts".equals(error.getRoutine()))
        || "DeadLockReport".equals(error.getRoutine());
  }

  /** Does the work on the database as it is now. */
  <T> T now(Work<T> work) throws SQLException {
    Connection pooled = idle.poll();
    Connection connection = pooled != null ? pooled : connections.open();
    try {
      if (pooled == null) {
        try (Statement statement = connection.createStatement()) {
          statement.execute(SETTINGS);
        }
      }
      T result = work.on(connection);
      idle.add(connection);
      if (closed) {
        close();
      }
      return result;
    } catch (SQLException | RuntimeException e) {
      Sessions.abort(connection);
      throw e;
    }
  }

  private static void begin(Connection connection, String snapshot) throws SQLException {
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      statement.execute(
          "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET TRANSACTION SNAPSHOT "
              + Quote.literal(snapshot));
    } catch (SQLException e) {
      if (SqlStates.is(e, "22023", "42704", "55000")) {
        throw new SQLException("The session that held the snapshot has ended", "08006", e);
      }
      throw e;
    }
  }

  void close() {
    closed = true;
    end(holder);
    for (Connection reader = idle.poll(); reader != null; reader = idle.poll()) {
      end(reader);
    }
  }

  private static void end(Connection connection) {
    try {
      connection.close();
    } catch (SQLException e) {
      Sessions.abort(connection);
    }
  }
}
