package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Sessions;
import io.tailrace.source.cockroach.CockroachSourceConnector;
import io.tailrace.source.cockroach.CockroachSourceTask;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.source.LocalTask;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A fresh database of a {@link Cockroach}, with an administrator's session in it. */
public final class SourceDatabase implements AutoCloseable {
  private final Cockroach server;
  private final String name = "tailrace_" + UUID.randomUUID().toString().substring(0, 8);
  private final Connection session;

  public SourceDatabase(Cockroach server) throws SQLException {
    this.server = server;
    try (Connection admin = Sessions.openUnpinned(server.url(), "test", Map.of());
        Statement statement = admin.createStatement()) {
      statement.execute("CREATE DATABASE " + name);
    }
    session = Sessions.openUnpinned(server.url().withDatabase(name), "test", Map.of());
  }

  String name() {
    return name;
  }

  /** In the form that CockroachDB prints for its users. */
  String url() {
    ConnectionUrl url = server.url();
    return url.properties().entrySet().stream()
        .map(
            each ->
                each.getKey() + '=' + URLEncoder.encode(each.getValue(), StandardCharsets.UTF_8))
        .collect(
            Collectors.joining(
                "&",
                "postgresql://"
                    + URI.create(url.jdbcUrl().substring("jdbc:".length())).getAuthority()
                    + '/'
                    + name
                    + '?',
                ""));
  }

  /** All that the connector needs but {@code topic.prefix}. */
  public Map<String, String> config() {
    return new HashMap<>(
        Map.of(
            "connector.class", CockroachSourceConnector.class.getName(),
            "connection.url", url(),
            "feed.reader", server.reader(),
            "resolved.interval.ms", "200"));
  }

  /** Creates a user who may read and follow the table, and do no more. */
  String createReader(String table) throws SQLException {
    String user = name + "_reader";
    execute(
        "SET CLUSTER SETTING kv.rangefeed.enabled = true",
        "CREATE USER " + user,
        "GRANT SELECT, CHANGEFEED ON TABLE " + table + " TO " + user);
    return user;
  }

  LocalTask taskAs(String user) {
    return taskAs(user, null);
  }

  LocalTask taskAs(String user, @Nullable SourceOffset from) {
    Map<String, String> config = config();
    config.put("connection.user", user);
    return new LocalTask(new CockroachSourceTask(), config, from);
  }

  public void execute(String... commands) throws SQLException {
    try (Statement statement = session.createStatement()) {
      for (String command : commands) {
        statement.execute(command);
      }
    }
  }

  String value(String query) throws SQLException {
    try (Statement statement = session.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      rows.next();
      return rows.getString(1);
    }
  }

  Position now() throws SQLException {
    return Position.parse(value("SELECT cluster_logical_timestamp()::STRING"));
  }

  /** Returns once the table can no longer be read as it is now. */
  public void collectGarbage(String table) throws SQLException {
    String read = "SELECT * FROM %s AS OF SYSTEM TIME '%s'".formatted(table, now());
    execute("ALTER TABLE " + table + " CONFIGURE ZONE USING gc.ttlseconds = 1");
    Pipeline.patiently()
        .untilAsserted(
            () -> {
              execute(
                  "SELECT crdb_internal.kv_enqueue_replica(range_id, 'mvccGC', true)"
                      + (" FROM [SHOW RANGES FROM TABLE " + table + "]"));
              assertThatThrownBy(() -> execute(read)).hasMessageContaining("GC threshold");
            });
    execute("ALTER TABLE " + table + " CONFIGURE ZONE DISCARD");
  }

  /** Waits until each query gives the same columns and rows on the target as it does here now. */
  void awaitSame(Pipeline pipeline, List<String> queries) throws SQLException {
    for (String query : queries) {
      List<String> expected = rows(session, query);
      pipeline.awaitAsserted(
          () -> {
            try (Connection target = pipeline.target().connect()) {
              assertThat(rows(target, query)).as(server + ": " + query).isEqualTo(expected);
            } catch (SQLException e) {
              throw new AssertionError(server + ": " + query + ": " + e.getMessage(), e);
            }
          });
    }
  }

  void awaitSameTables(Pipeline pipeline, String... tables) throws SQLException {
    awaitSame(pipeline, List.of(tables).stream().map(table -> "SELECT * FROM " + table).toList());
  }

  /** Sorted, as the two databases collate differently. */
  private static List<String> rows(Connection connection, String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      List<String> names = new ArrayList<>();
      for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
        names.add(result.getMetaData().getColumnLabel(i));
      }
      List<String> rows = new ArrayList<>(List.of("columns " + names));
      while (result.next()) {
        List<String> values = new ArrayList<>();
        for (int i = 1; i <= names.size(); i++) {
          values.add(result.getString(i) == null ? "NULL" : "'" + result.getString(i) + "'");
        }
        rows.add(values.toString());
      }
      rows.sort(null);
      return rows;
    }
  }

  @Override
  public void close() throws SQLException {
    session.close();
  }
}
