package io.tailrace.source.postgres.jdbc;

import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Sessions;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;

/** Connections that can all be ended at once, from any thread. */
public final class ConnectionGroup implements Connections {
  private final ConnectionUrl url;
  private final String name;
  private final Set<Connection> connections = new HashSet<>();
  private boolean ended;

  public ConnectionGroup(ConnectionUrl url, String name) {
    this.url = url;
    this.name = name;
  }

  @Override
  public Connection open() throws SQLException {
    return add(Sessions.open(url, name));
  }

  /** Making a slot waits for every open transaction, so these have no time limit. */
  public Connection openReplication() throws SQLException {
    Map<String, String> properties = new HashMap<>(Sessions.REPLICATION);
    properties.put("allowEncodingChanges", "true");
    Connection connection = add(Sessions.open(url, name, properties));
    Sessions.tolerateSilence(connection, Duration.ZERO);
    return connection;
  }

  private synchronized Connection add(Connection connection) throws SQLException {
    if (ended) {
      Sessions.abort(connection);
      throw disconnected();
    }
    for (Iterator<Connection> each = connections.iterator(); each.hasNext(); ) {
      if (each.next().isClosed()) {
        each.remove();
      }
    }
    connections.add(connection);
    return connection;
  }

  public static SQLException disconnected() {
    return new SQLException("The connection to the source has ended", "08003");
  }

  /** Calls that are blocked on these connections fail, and no more can be opened. */
  public synchronized void end() {
    ended = true;
    connections.forEach(Sessions::abort);
    connections.clear();
  }
}
