package io.tailrace.testing.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pipeline's bad night, and its end: quarantine, status, resync and remove. */
class RepairIT {
  private static final String LEFT_BEHIND =
      """
      SELECT slot_name FROM pg_replication_slots WHERE database = current_database() AND NOT temporary
      UNION ALL SELECT pubname FROM pg_publication UNION ALL SELECT evtname FROM pg_event_trigger
      UNION ALL SELECT nspname FROM pg_namespace WHERE nspname = 'tailrace'
      """;

  @Test
  void findsAndMendsWhatWentWrongThenRemovesThePipeline(@TempDir Path folder)
      throws IOException, SQLException {
    try (Pipeline pipeline = Pipeline.postgres()) {
      pipeline
          .source()
          .execute(
              "CREATE TABLE orders (id int PRIMARY KEY, total int) PARTITION BY LIST (id)",
              "CREATE TABLE rest PARTITION OF orders DEFAULT",
              "CREATE TABLE other (id int PRIMARY KEY); INSERT INTO other VALUES (1)");
      pipeline.sinkSetting("on.row.error", "quarantine").start();
      pipeline.awaitEqual();

      quarantinesARow(pipeline);
      resyncsOneTable(pipeline);
      retriesAsAPlainRole(pipeline);
      resyncsAfterALostPosition(pipeline);
      removes(pipeline, folder.resolve("source.json"));
    }
  }

  private static void quarantinesARow(Pipeline pipeline) {
    String target = pipeline.target().uri();
    assertThat(Commands.expect(0, "quarantine", target)).contains("Nothing is in quarantine.");
    assertThat(Commands.expect(0, "status", "--all", "--target", target))
        .containsPattern("s behind, 2 of 2 tables live\n +public.other +live\n");

    pipeline.target().execute("ALTER TABLE rest ADD CONSTRAINT small CHECK (total < 10)");
    pipeline.source().execute("INSERT INTO orders VALUES (1, 5), (2, 50)");
    pipeline.awaitRows("SELECT dead_letters FROM tailrace.status", List.of("1"));
    assertThat(Commands.expect(1, "quarantine", target))
        .contains(
            "table public.rest",
            "insert",
            "\"small\"",
            "1 change in all",
            "resync --connect URL " + pipeline.topic() + " public.rest");
    JsonNode change =
        Json.read(Commands.expect(1, "quarantine", "--json", target), JsonNode.class)
            .at("/changes/0");
    assertThat(change.path("row").asText()).isEqualTo("2\t50");
    assertThat(change.path("sqlstate").asText()).isEqualTo("23514");
    assertThat(change.has("old_row")).isTrue();
    assertThat(status(pipeline))
        .containsSubsequence(
            "source  " + pipeline.sourceName() + ": running",
            "sink    " + pipeline.sinkName() + ": running",
            "s behind, 2 of 2 tables live",
            "1 change in quarantine");
  }

  private static void resyncsOneTable(Pipeline pipeline) throws SQLException {
    pipeline
        .target()
        .execute("ALTER TABLE rest DROP CONSTRAINT small", "INSERT INTO other VALUES (99)");
    pipeline.haltSource();
    assertThat(Commands.resync(2, pipeline, "Public.Orders"))
        .contains("will begin when it is resumed");
    assertThat(Commands.resync(2, pipeline, "public.typo"))
        .contains("copy Public.Orders, public.typo again");
    try (Connection reader = pipeline.target().connect()) {
      // The lock keeps the copy from ending.
      Queries.execute(reader, "BEGIN; LOCK TABLE rest IN SHARE MODE");
      pipeline.resumeSource();
      pipeline.awaitAsserted(
          () ->
              assertThat(status(pipeline))
                  .containsPattern("1 of 2 tables live\n +public.rest +copying, \\d rows? so far"));
    }
    pipeline.source().execute("INSERT INTO other VALUES (2)");
    pipeline.awaitRows("SELECT total FROM orders ORDER BY 1", List.of("5", "50"));
    pipeline.awaitRows("SELECT id FROM other ORDER BY 1", List.of("1", "2", "99"));
    Commands.expect(0, "quarantine", pipeline.target().uri());

    assertThat(Commands.resync(1, pipeline, "public.typo")).contains("is named by public.typo.");
  }

  private static void retriesAsAPlainRole(Pipeline pipeline) {
    TestDatabase target = pipeline.target();
    String role = Servers.uniqueName("operator");
    String url = target.uri().replace("postgres@", role + "@");
    String connect = "--connect=" + pipeline.worker().url();
    target.execute(
        "CREATE ROLE " + role + " LOGIN",
        "CREATE VIEW mine AS TABLE other; DELETE FROM other WHERE id IN (2, 99)");
    pipeline
        .source()
        .execute("UPDATE other SET id = 3 WHERE id = 2; ALTER TABLE other ALTER id TYPE bigint");
    pipeline.awaitRows("SELECT dead_letters FROM tailrace.status", List.of("2"));

    target.execute(grantsIn(Commands.expect(2, "status", "--target", url)));
    assertThat(Commands.expect(1, "status", "--target", url))
        .contains("2 changes in quarantine", "--retry");
    target.execute(grantsIn(Commands.expect(2, "quarantine", "--retry", url)), "DROP VIEW mine");

    assertThat(Commands.expect(0, "quarantine", "--retry", connect, url))
        .containsSubsequence(
            "Done: table public.other", "Copied: public.other", "Nothing is in quarantine.");
    pipeline.awaitEqual();
  }

  private static String grantsIn(String message) {
    return message.substring(message.indexOf("GRANT"));
  }

  private static void resyncsAfterALostPosition(Pipeline pipeline) {
    pipeline.haltSource();
    awaitIdleSlot(pipeline);
    pipeline
        .source()
        .execute(
            "SELECT pg_drop_replication_slot('tailrace_" + pipeline.topic() + "')",
            "DELETE FROM orders WHERE id = 1");
    pipeline.resumeSource();
    pipeline.awaitFailure(pipeline.sourceName());
    assertThat(status(pipeline))
        .containsPattern(pipeline.sourceName() + ": failed.*\n +! The source's position is lost");

    assertThat(Commands.resync(0, pipeline)).contains("every table", "The copy has begun.");
    pipeline.awaitEqual();
  }

  private static void removes(Pipeline pipeline, Path config) throws IOException {
    TestDatabase source = pipeline.source();
    assertThat(Commands.expect(2, "remove", "--yes", source.uri())).contains("is in use");
    Files.writeString(config, Json.write(pipeline.connect().config(pipeline.sourceName())));
    Connectors.delete(pipeline.connect(), pipeline.sourceName());
    awaitIdleSlot(pipeline);

    List<String> before = source.query(LEFT_BEHIND);
    assertThat(before).hasSize(6);
    assertThat(answering("\n", 1, "remove", config.toString()))
        .contains("the publication tailrace_", "Nothing was removed.");
    assertThat(Commands.expect(2, "remove", "--yes", "--topic-prefix=typo", source.uri()))
        .contains("tailrace_" + pipeline.topic());
    assertThat(source.query(LEFT_BEHIND)).isEqualTo(before);

    source.execute(
        "CREATE PUBLICATION tailrace_theirs",
        "SELECT pg_create_logical_replication_slot('tailrace_second', 'pgoutput')");
    assertThat(Commands.expect(2, "remove", "--yes", source.uri())).contains("Several connectors");
    source.execute("SELECT pg_create_logical_replication_slot('tailrace_third', 'pgoutput')");
    Commands.expect(0, "remove", "--yes", "--slot", "tailrace_third", source.uri());
    assertThat(answering(" Yes\r\n", 0, "remove", config.toString())).endsWith("Removed.\n");
    assertThat(source.query(LEFT_BEHIND)).containsExactly("tailrace_second", "tailrace_theirs");
    source.execute("SELECT pg_create_logical_replication_slot('tailrace_third', 'pgoutput')");
    Commands.expect(0, "remove", "--yes", "--all", source.uri());
    assertThat(Commands.expect(0, "remove", source.uri()))
        .contains("No connector has left anything");
    assertThat(source.query(LEFT_BEHIND)).containsExactly("tailrace_theirs");
  }

  private static void awaitIdleSlot(Pipeline pipeline) {
    Pipeline.patiently()
        .until(
            () ->
                pipeline
                    .source()
                    .query(
                        "SELECT FROM pg_replication_slots WHERE database = current_database() AND active")
                    .isEmpty());
  }

  private static String status(Pipeline pipeline) {
    return Commands.expect(1, "status", "--connect", pipeline.worker().url().getAuthority());
  }

  private static String answering(String answer, int status, String... arguments) {
    InputStream real = System.in;
    System.setIn(new ByteArrayInputStream(answer.getBytes(UTF_8)));
    try {
      return Commands.expect(status, arguments);
    } finally {
      System.setIn(real);
    }
  }
}
