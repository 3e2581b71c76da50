package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The database that the URL leads to, once it is known to be CockroachDB's.
 *
 * @param catalogLag how far a node's cached catalog may trail the tables; zero without a cache
 */
public record CockroachServer(
    Pool<Connection> connections,
    String database,
    String user,
    CockroachLineage lineage,
    Duration catalogLag) {
  public static final String ENABLE_RANGEFEEDS = "SET CLUSTER SETTING kv.rangefeed.enabled = true";
  public static final String RANGEFEEDS_OFF =
      "Changefeeds need rangefeeds, which are off in this cluster. Have an admin run: "
          + ENABLE_RANGEFEEDS;

  private static final Logger LOG = LoggerFactory.getLogger(CockroachServer.class);
  private static final String CLUSTER_ID = "SELECT crdb_internal.cluster_id()::STRING";
  private static final Pattern VERSION = Pattern.compile(" v(\\d+)\\.");
  private static final int FIRST_VERSION_TO_CACHE_CATALOG = 26;

  /** A node's cache is complete up to the closed timestamp, which trails by about 3 seconds. */
  private static final Duration CACHE_LAG = Duration.ofSeconds(5);

  public static CockroachServer identify(Pool<Connection> connections, ConnectionUrl url)
      throws SQLException {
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
    return new CockroachServer(
        connections,
        answer.get(1),
        answer.get(2),
        new CockroachLineage(clusterId(connections), connections.use(CockroachServer::databaseId)),
        cachesCatalog(connections, answer.get(0)) ? CACHE_LAG : Duration.ZERO);
  }

  /** The id of the database that has the connection's name; empty if none has. */
  static String databaseId(Connection connection) throws SQLException {
    String query =
        "SELECT oid::INT8 FROM pg_catalog.pg_database WHERE datname = current_database()";
    return String.join("", Queries.texts(connection, query));
  }

  /** The cluster's present time, or that of the open transaction. */
  public static Position clock(Connection connection) throws SQLException {
    return Position.parse(Queries.text(connection, "SELECT cluster_logical_timestamp()::STRING"));
  }

  /** The message for tables that the user may not read or follow, given by quoted name. */
  public String missingPrivileges(List<String> tables) {
    String names = String.join(", ", tables);
    return "User %s needs SELECT and CHANGEFEED on %s. Have an admin run: GRANT SELECT, CHANGEFEED ON TABLE %s TO %s"
        .formatted(user, names, names, Quote.name(user));
  }

  /** Cause and remedy of a query's failure, which is thrown unless it is the table's alone. */
  public String explain(SQLException failure, CockroachTable table) throws SQLException {
    if (ErrorKind.of(failure) != ErrorKind.FORBIDDEN) {
      throw failure;
    }
    return missingPrivileges(List.of(table.quotedName()));
  }

  /** From v26.1 a session has to opt in to {@code crdb_internal}, which the server logs. */
  private static String clusterId(Pool<Connection> connections) throws SQLException {
    Pool.Work<Connection, String> optedIn =
        connection -> {
          Queries.execute(connection, "BEGIN");
          Queries.execute(connection, "SET LOCAL allow_unsafe_internals = true");
          String answer = Queries.text(connection, CLUSTER_ID);
          Queries.execute(connection, "COMMIT");
          return answer;
        };
    Optional<String> id = ifAllowed(connections, CLUSTER_ID);
    return id.isPresent()
        ? id.get()
        : ifAllowed(connections, optedIn).orElse(CockroachLineage.HIDDEN);
  }

  private static boolean cachesCatalog(Pool<Connection> connections, String version)
      throws SQLException {
    Matcher major = VERSION.matcher(version);
    String setting = "SHOW CLUSTER SETTING sql.catalog.allow_leased_descriptors.enabled";
    return (major.find() && Integer.parseInt(major.group(1)) >= FIRST_VERSION_TO_CACHE_CATALOG)
        || ifAllowed(connections, setting).orElse("").startsWith("t");
  }

  /** False also if the user may not know: then the feed will tell. */
  public boolean rangefeedsAreOff() throws SQLException {
    return ifAllowed(connections, "SHOW CLUSTER SETTING kv.rangefeed.enabled")
        .orElse("")
        .startsWith("f");
  }

  public void enableRangefeeds() throws SQLException {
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

  private static Optional<String> ifAllowed(Pool<Connection> connections, String query)
      throws SQLException {
    return ifAllowed(connections, connection -> Queries.text(connection, query));
  }

  private static Optional<String> ifAllowed(
      Pool<Connection> connections, Pool.Work<Connection, String> work) throws SQLException {
    try {
      return Optional.of(connections.use(work));
    } catch (SQLException e) {
      if (SqlStates.isTransient(e)) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
