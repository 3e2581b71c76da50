package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.source.cockroach.CockroachSourceTask;
import io.tailrace.testing.cockroach.standin.Quirk;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.source.BrokenCauses;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A table that cannot be mirrored is broken until its remedy, and the others flow. */
class CockroachBrokenTablesIT {
  private static final String COLUMNS = " (id INT PRIMARY KEY, v STRING COLLATE de, b BOOL)";

  @AutoClose private final SourceDatabase source;
  private final String user;

  CockroachBrokenTablesIT() throws SQLException {
    source =
        new SourceDatabase(
            Cockroach.standIn(Quirk.NEEDS_CHANGEFEED_GRANT, Quirk.FAMILIES_UNLISTED));
    source.execute("CREATE TABLE ok" + COLUMNS, "INSERT INTO ok VALUES (1, 'old', NULL)");
    user = source.createReader("ok");
  }

  @Test
  void eachCauseEndsWithItsRemedyOrTheTable() throws SQLException {
    List<String> tables =
        List.of("typed", "worded", "rekeyed", "twin", "unfed", "garbled", "dropped", "excluded");
    for (String table : tables) {
      create(table, COLUMNS, "(1, 'old', NULL)");
    }
    try (Pipeline pipeline = Pipeline.from(source.config())) {
      pipeline.sourceSetting("connection.user", user).sinkSetting("fault.timeout.ms", "600000");
      source.awaitSameTables(pipeline.start(), tables.toArray(String[]::new));

      // The stand-in passes a value on as it was spelled, so it can send one that makes no sense.
      source.execute("UPDATE garbled SET b = '7'");
      awaitBroken(pipeline, "garbled");
      source.execute(
          "REVOKE ALL ON TABLE unfed FROM " + user,
          "GRANT SELECT ON TABLE unfed TO " + user,
          "ALTER TABLE rekeyed ALTER PRIMARY KEY USING COLUMNS (v)",
          "ALTER TABLE twin RENAME TO \"o\"\"k\"");
      for (String table : List.of("typed", "worded", "dropped", "excluded")) {
        source.execute("ALTER TABLE " + table + " ADD COLUMN words TSVECTOR");
      }
      create("split", " (id INT PRIMARY KEY, v INT, FAMILY a (id), FAMILY b (v))", "(1, 1)");
      create("fresh", COLUMNS, "(1, 'old', '7')");
      Map<String, String> causes =
          awaitBroken(
              pipeline,
              "typed",
              "worded",
              "rekeyed",
              "o\"k",
              "unfed",
              "garbled",
              "dropped",
              "excluded",
              "split",
              "fresh");
      assertThat(causes.get("public.typed"))
          .contains("TSVECTOR. Change the type, or list the column");
      assertThat(causes.get("public.o\"k")).contains("cannot tell the tables", "Rename");
      assertThat(causes.get("public.split")).contains("several column families", "anew");
      assertThat(causes.get("public.fresh")).contains("Correct the value", "tailrace resync");
      source.execute(
          "UPDATE ok SET v = 'new'", "UPDATE typed SET v = 'new'", "UPDATE unfed SET v = 'new'");
      source.awaitSameTables(pipeline, "ok");

      source.execute(
          "ALTER TABLE typed ALTER COLUMN words TYPE STRING",
          BrokenCauses.statement(causes.get("public.rekeyed"), "ALTER TABLE").replace("...", "id"),
          "ALTER TABLE \"o\"\"k\" RENAME TO twin",
          "DROP TABLE split");
      create("split", " (id INT PRIMARY KEY, v INT)", "(1, 1)");
      source.awaitSameTables(pipeline, "typed", "rekeyed", "twin", "split");
      awaitBroken(pipeline, "worded", "unfed", "garbled", "dropped", "excluded", "fresh");

      pipeline.haltSource();
      source.execute(
          "DROP TABLE dropped",
          "UPDATE garbled SET b = NULL",
          BrokenCauses.statement(causes.get("public.unfed"), "GRANT SELECT"));
      pipeline.sourceSetting("tables.exclude", "public.excluded");
      pipeline
          .sourceSetting("columns.exclude", "public.worded.words, public.fresh.b")
          .startSource();
      pipeline.resumeSource();
      Commands.resync(0, pipeline, "public.unfed", "public.garbled", "public.fresh");
      source.awaitSameTables(pipeline, "ok", "unfed", "garbled");
      source.awaitSame(pipeline, List.of("SELECT id, v FROM fresh"));
      pipeline.awaitRows(
          "SELECT name, state FROM tailrace.table_status WHERE state <> 'live'", List.of());
      assertThat(
              pipeline
                  .target()
                  .query("SELECT to_regclass('dropped'), w.*, e.v FROM worded w, excluded e"))
          .containsExactly("null|1|old|null|old");
    }
  }

  @Test
  void inDebeziumsFormatItStopsTheTaskAndTheRemedyCostsNoDelete() throws SQLException {
    Map<String, String> config = source.config();
    config.putAll(Map.of("connection.user", user, "output.format", "debezium"));
    Downstream downstream = new Downstream();
    SourceOffset stored;
    try (LocalTask task = new LocalTask(new CockroachSourceTask(), config, null)) {
      task.onRecord(downstream);
      stored = task.pollUntilCopied(1);
      source.execute("ALTER TABLE ok ADD COLUMN words TSVECTOR", "UPDATE ok SET id = 2");
      assertThatThrownBy(() -> task.pollUntil(() -> false)).hasMessageContaining("columns.exclude");
    }
    config.put("columns.exclude", "public.ok.words");
    try (LocalTask task = new LocalTask(new CockroachSourceTask(), config, stored)) {
      downstream.await(task, "ok", "2|old|null");
    }
  }

  private void create(String table, String columns, String row) throws SQLException {
    source.execute(
        "CREATE TABLE " + table + columns,
        "INSERT INTO " + table + " VALUES " + row,
        "GRANT SELECT, CHANGEFEED ON TABLE " + table + " TO " + user);
  }

  private static Map<String, String> awaitBroken(Pipeline pipeline, String... tables) {
    return BrokenCauses.await(
        pipeline, Stream.of(tables).map("public."::concat).toArray(String[]::new));
  }
}
