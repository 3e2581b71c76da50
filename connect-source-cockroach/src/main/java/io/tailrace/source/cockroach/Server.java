package io.tailrace.source.cockroach;

import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.PositionLostException;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The database that the URL leads to, once it is known to be CockroachDB's. */
record Server(Pool<Connection> connections, String database, String user) {
  static final String ENABLE_RANGEFEEDS = "SET CLUSTER SETTING kv.rangefeed.enabled = true";
  static final String RANGEFEEDS_OFF =
      "Changefeeds need rangefeeds, which are off in this cluster. Have an admin run: "
          + ENABLE_RANGEFEEDS;

  private static final Logger LOG = LoggerFactory.getLogger(Server.class);
  private static final String UNKNOWN_CLUSTER = "cockroach";

  static Server identify(Pool<Connection> connections, ConnectionUrl url) throws SQLException {
    String query = "SELECT version(), current_database(), current_user";
    Queries.RowReader<List<String>> fields =
        row -> List.of(row.getString(1), row.getString(2), row.getString(3));
    List<String> answer =
        connections.use(connection -> Queries.list(connection, query, fields)).get(0);
    if (!answer.get(0).contains("CockroachDB")) {
      throw new ConnectException(
          "The server at %s is not CockroachDB but %s. Correct connection.url, or use that database's source connector."
              .formatted(url, answer.get(0).split(" on |,", -1)[0]));
    }
    return new Server(connections, answer.get(1), answer.get(2));
  }

  /** False also if the user may not know: then the feed will tell. */
  boolean rangefeedsAreOff() throws SQLException {
    return ifAllowed("SHOW CLUSTER SETTING kv.rangefeed.enabled").orElse("").startsWith("f");
  }

  void enableRangefeeds() throws SQLException {
    try {
      connections.use(connection -> Queries.execute(connection, ENABLE_RANGEFEEDS));
      LOG.info("Turned on the cluster setting kv.rangefeed.enabled, which changefeeds need");
    } catch (SQLException e) {
      if (SqlStates.isTransient(e)) {
        throw e;
      }
      throw new ConnectException(RANGEFEEDS_OFF, e);
    }
  }

  /** The cluster's id, where the server gives it, and the database's. */
  String lineage() throws SQLException {
    String query =
        "SELECT oid::INT8 FROM pg_catalog.pg_database WHERE datname = current_database()";
    return ifAllowed("SELECT crdb_internal.cluster_id()::STRING").orElse(UNKNOWN_CLUSTER)
        + '/'
        + connections.use(connection -> Queries.texts(connection, query)).get(0);
  }

  /** An upgrade that hides the cluster's id does not make it another cluster. */
  void requireLineage(String stored) throws SQLException {
    String now = lineage();
    boolean comparable = !now.startsWith(UNKNOWN_CLUSTER) && !stored.startsWith(UNKNOWN_CLUSTER);
    if (comparable ? !now.equals(stored) : !stored.endsWith(now.substring(now.indexOf('/')))) {
      throw new PositionLostException(
          "the offset belongs to another cluster or database (%s, not %s)".formatted(stored, now));
    }
  }

  private Optional<String> ifAllowed(String query) throws SQLException {
    try {
      return Optional.of(connections.use(connection -> Queries.texts(connection, query)).get(0));
    } catch (SQLException e) {
      if (SqlStates.isTransient(e)) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
