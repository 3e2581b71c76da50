package io.tailrace.source.postgres.jdbc;

import io.tailrace.core.runtime.Pool;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The kinds of connection that the source opens. All are pinned sessions, in autocommit. */
public record PostgresConnections(ConnectionUrl url, String applicationName) {
  public Connection ordinary() throws SQLException {
    return Sessions.open(url, applicationName);
  }

  /** Opens an ordinary connection, and runs the commands that prepare it. */
  public Pool.Opener<Connection> preparedBy(String commands) {
    return () -> {
      Connection connection = ordinary();
      try {
        Queries.executeVerbatim(connection, commands);
        return connection;
      } catch (SQLException e) {
        Sessions.abort(connection);
        throw e;
      }
    };
  }

  /** Creating a slot waits for every open transaction, so this connection has no time limit. */
  public Connection replication() throws SQLException {
    Map<String, String> properties = new HashMap<>(Sessions.REPLICATION);
    properties.put("allowEncodingChanges", "true");
    Connection connection = Sessions.open(url, applicationName, properties);
    Sessions.tolerateSilence(connection, Duration.ZERO);
    return connection;
  }
}
