package io.tailrace.source.postgres.jdbc;

import io.tailrace.postgres.Sessions;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** One connection, opened when it is needed, that any thread can end for good. */
public final class Line {
  private final Connections connections;
  private @Nullable Connection connection;
  private boolean closed;

  public Line(Connections connections) {
    this.connections = connections;
  }

  /** For one thread at a time. No statement on it waits long for a lock, or for a standby. */
  public Connection get() throws SQLException {
    Connection open = current();
    if (open == null || open.isClosed()) {
      open = connections.open();
      keep(open);
      Sql.execute(open, "SET lock_timeout = '200ms'; SET synchronous_commit = local");
    }
    return open;
  }

  public static SQLException closed() {
    return new SQLException("The connection to the source has been closed", "08003");
  }

  public synchronized void close() {
    closed = true;
    if (connection != null) {
      Sessions.abort(connection);
    }
  }

  private synchronized @Nullable Connection current() throws SQLException {
    if (closed) {
      throw closed();
    }
    return connection;
  }

  private synchronized void keep(Connection opened) {
    connection = opened;
    if (closed) {
      Sessions.abort(opened);
    }
  }
}
