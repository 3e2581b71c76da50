package io.tailrace.testing.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Json;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.testing.harness.CommandRun;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code tailrace check}, and through it what {@code validate} says of a source's server. */
class CheckIT {
  @TempDir private Path folder;

  @Test
  void passesGoodConfigsAndChangesNothing() throws IOException {
    try (TestDatabase source = Servers.sources().createDatabase();
        TestDatabase target = Servers.targets().createDatabase()) {
      source.execute("CREATE TABLE keyless (n int)");
      Path secrets = Files.writeString(folder.resolve("secrets.properties"), "user=postgres");
      String from = save(source(source, "connection.user", "${file:" + secrets + ":user}"));
      String to = save(Map.of("name", "sink", "config", sink(target)));
      try (CommandRun packaged = CommandRun.start(folder, "check", from, to)) {
        assertThat(packaged.awaitExit(0))
            .containsSubsequence(
                from + ": OK, 1 warning", "warning: keyless.tables: public.keyless", to + ": OK\n");
      }
      assertThat(checkOnWorker(0, save(source(source)), to)).hasLineCount(2);
      for (TestDatabase database : List.of(source, target)) {
        assertThat(
                database.query(
                    "SELECT pubname FROM pg_publication UNION SELECT nspname FROM pg_namespace WHERE nspname = 'tailrace'"
                        + " UNION SELECT slot_name FROM pg_replication_slots WHERE database = current_database() UNION SELECT relname FROM pg_class WHERE relreplident = 'f'"))
            .isEmpty();
      }
    }
  }

  @Test
  void attachesEachMistakeToItsKey() throws IOException {
    TestDatabase source = Servers.sources().database("postgres");
    String role = Servers.uniqueName("plain");
    source.execute("CREATE ROLE " + role + " LOGIN");
    String[] files = {
      save(source(source, "tables.inculde", "public.t")),
      save(source(source, "connection.user", "nobody")),
      save(source(source, "connection.user", role)),
      save(source(source, "connection.url", source.url() + "_gone")),
      save(source(source, "errors.tolerance", "all"))
    };
    for (String output : List.of(check(1, files), checkOnWorker(1, files))) {
      assertThat(output)
          .containsSubsequence(
              "error: tables.inculde: Unknown key tables.inculde. Did you mean tables.include?",
              "error: connection.user: The source",
              "\"nobody\" does not exist",
              "error: connection.user:",
              "ALTER ROLE \"" + role + "\" REPLICATION",
              "error: connection.url:",
              "\"postgres_gone\" does not exist",
              "error: errors.tolerance:");
    }
    try (TestDatabase meant = Servers.sources().createDatabase()) {
      meant.execute("CREATE TABLE t (id int PRIMARY KEY)");
      check(0, save(source(meant, "tables.include", "public.t")));
    }
  }

  @Test
  void namesWhatTheServerLacksAWrongPasswordAndThatItIsDown() throws IOException {
    String file;
    try (TestServer server =
        TestServer.start(
            Map.of("wal_level", "replica", "max_replication_slots", "1", "max_wal_senders", "0"))) {
      file = save(source(server.database("postgres"), "connection.password", "hunter2"));
      assertThat(check(1, file))
          .contains(
              "ALTER SYSTEM SET wal_level = logical",
              "ALTER SYSTEM SET max_replication_slots = 2",
              "ALTER SYSTEM SET max_wal_senders = 2");

      TestDatabase admin = server.database("postgres");
      admin.execute(
          "COPY (SELECT 'host all all all scram-sha-256') TO "
              + Quote.literal(admin.queryOne("SHOW hba_file")),
          "SELECT pg_reload_conf()");
      String locked = file;
      Pipeline.patiently()
          .untilAsserted(
              () ->
                  assertThat(check(1, locked))
                      .contains("error: connection.password:")
                      .doesNotContain("hunter2"));
    }
    assertThat(check(1, file))
        .contains("error: connection.url:", "refused")
        .doesNotContain("hunter2")
        .hasLineCount(2);
  }

  @Test
  void goesOnAfterAFileThatCannotBeChecked() throws IOException {
    TestDatabase target = Servers.targets().database("postgres");
    Map<String, String> withoutTopics = sink(target);
    withoutTopics.remove("topics");
    assertThat(
            check(
                2,
                "missing.json",
                save(source(target, "connection.password", "${vault:cdc}")),
                save(
                    Map.of(
                        "connector.class", "io.debezium.connector.postgresql.PostgresConnector")),
                save(withoutTopics)))
        .containsSubsequence(
            "There is no file missing.json.",
            "placeholder in connection.password",
            "error: connector.class:",
            "error: topics:");
    check(0, save(sink(target)));
  }

  private static Map<String, String> source(TestDatabase database, String... keyAndValue) {
    Map<String, String> config = new HashMap<>(database.connectionConfig());
    config.putAll(Map.of("connector.class", "PostgresSource", "topic.prefix", "checked"));
    if (keyAndValue.length > 0) {
      config.put(keyAndValue[0], keyAndValue[1]);
    }
    return config;
  }

  private static Map<String, String> sink(TestDatabase database) {
    Map<String, String> config = new HashMap<>(database.connectionConfig());
    config.putAll(Map.of("connector.class", Pipeline.POSTGRES_SINK, "topics", "checked"));
    return config;
  }

  private String save(Map<String, ?> config) throws IOException {
    return Files.writeString(
            folder.resolve(Servers.uniqueName("config") + ".json"), Json.write(config))
        .toString();
  }

  private static String check(int status, String... arguments) {
    return Commands.expect(
        status, Stream.concat(Stream.of("check"), Stream.of(arguments)).toArray(String[]::new));
  }

  private static String checkOnWorker(int status, String... files) {
    return check(
        status,
        Stream.concat(Stream.of("--connect=" + Servers.worker().url()), Stream.of(files))
            .toArray(String[]::new));
  }
}
