package io.tailrace.testing.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Json;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Tailrace keeps in a source is in the way of none of the database's other users. */
class SourceFootprintIT {
  /** What pg_dump does with every table, which the tests' server does not come with. */
  static final String AS_A_DUMP_DOES =
      """
      DO $$ DECLARE t regclass; BEGIN
        SET LOCAL row_security = off;
        FOR t IN SELECT oid FROM pg_class WHERE relkind IN ('r', 'p', 'S') AND oid >= 16384 LOOP
          EXECUTE format('SELECT FROM %s', t);
        END LOOP;
      END $$
      """;

  @Test
  void theOwnerCanReadEveryTableAndNoTriggerOfTheirsFiresForTheCheckpoint() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase source = pipeline.source();
      String owner = Servers.uniqueName("owner");
      source.execute(
          "CREATE ROLE %s; ALTER DATABASE %s OWNER TO %1$s".formatted(owner, source.name()),
          "SET ROLE " + owner,
          "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      pipeline.start().awaitEqual();

      source.execute("SET ROLE " + owner, AS_A_DUMP_DOES);

      source.execute(
          """
          CREATE FUNCTION freeze_schema() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'frozen'; END $$;
          CREATE EVENT TRIGGER frozen ON ddl_command_start EXECUTE FUNCTION freeze_schema();
          ALTER EVENT TRIGGER frozen ENABLE ALWAYS; INSERT INTO t VALUES (2)
          """);
      String written = Positions.endOfWal(source);
      pipeline.await("the slot moves", () -> Positions.isAcknowledged(source, written));
    }
  }

  @Test
  void aSubscriberToAllTablesGoesOn() {
    try (Pipeline pipeline = Pipeline.postgres();
        TestDatabase subscriber = Servers.targets().createDatabase()) {
      TestDatabase source = pipeline.source();
      String slot = Servers.uniqueName("subscriber");
      source.execute(
          "CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR ALL TABLES",
          "SELECT pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(slot));
      subscriber.execute(
          "CREATE TABLE t (id int PRIMARY KEY)",
          "CREATE SUBSCRIPTION s CONNECTION '%s' PUBLICATION theirs WITH (create_slot = false, slot_name = %s, copy_data = false)"
              .formatted(source.uri(), slot));
      try {
        pipeline.start().awaitEqual();
        source.execute("CREATE INDEX ON t (id)", "INSERT INTO t VALUES (1)");
        pipeline.awaitEqual();

        pipeline.await("the subscriber has the row", () -> !subscriber.query("TABLE t").isEmpty());
        subscriber.execute("ALTER SUBSCRIPTION s REFRESH PUBLICATION");
      } finally {
        subscriber.execute("DROP SUBSCRIPTION s");
      }
    }
  }

  @Test
  void messagesThatTheTriggersDidNotWriteThereChangeNothing() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase source = pipeline.source();
      pipeline.start().awaitRunning();
      source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      pipeline.awaitEqual();
      String row = pipeline.target().queryOne("SELECT xmin FROM t");

      String spy = Servers.uniqueName("spy");
      source.execute(
          "SELECT pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(spy),
          "ALTER TABLE t ADD a int",
          "ALTER TABLE t DROP a",
          """
          SELECT pg_logical_emit_message(transactional, prefix, content)
          FROM (SELECT substr(data, 24) FROM pg_logical_slot_peek_binary_changes('%s', NULL, NULL,
                  'proto_version', '1', 'publication_names', 'tailrace_%s', 'messages', 'true')
                WHERE get_byte(data, 0) = ascii('M') AND length(data) > 24 LIMIT 1) seen(earlier),
            unnest(ARRAY[earlier, substr(earlier, 65), 'rubbish', '\\xff00']) content,
            unnest('{t,f}'::bool[]) transactional, unnest('{tailrace,outbox}'::text[]) prefix;
          INSERT INTO t VALUES (2)
          """
              .formatted(spy, pipeline.topic()));

      pipeline.awaitEqual();
      assertThat(pipeline.target().queryOne("SELECT xmin FROM t WHERE id = 1")).isEqualTo(row);
      pipeline.awaitRows("SELECT relnatts FROM pg_class WHERE oid = 't'::regclass", List.of("2"));
    }
  }

  /** An imitation of Aurora, where the function's result is no position in the stream. */
  @Test
  void theResultOfWritingAMessageIsNotTakenForAPosition() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      pipeline
          .source()
          .execute(
              """
              UPDATE pg_proc SET proname = 'emit' WHERE proname = 'pg_logical_emit_message';
              CREATE FUNCTION pg_catalog.pg_logical_emit_message(bool, text, text) RETURNS pg_lsn
                RETURN pg_catalog.emit($1, $2, $3) + 281474976710656;
              CREATE TABLE t AS SELECT 1 AS id; CREATE UNLOGGED TABLE later AS SELECT 2 AS id
              """);
      pipeline.start().awaitRows("TABLE t", List.of("1"));

      // Only a catalog snapshot finds a table that has become logged.
      pipeline.source().execute("ALTER TABLE later SET LOGGED");
      pipeline.awaitRows("TABLE later", List.of("2"));
    }
  }

  @Test
  void removeTellsOfTriggersThatOutlastTheirConnectorsAndDropsThem() {
    try (TestDatabase source = Servers.sources().createDatabase()) {
      String role = Servers.uniqueName("cdc");
      source.execute(
          "CREATE ROLE " + role + " LOGIN REPLICATION", Commands.expect(0, "sql", "install"));

      assertThat(
              Commands.expect(2, "remove", "--yes", source.uri().replace("postgres@", role + "@")))
          .contains("The event triggers are still in", "superuser");
      assertThat(Commands.expect(0, "remove", "--yes", source.uri()))
          .contains("the event triggers", "Removed.");

      assertThat(source.query("SELECT FROM pg_event_trigger")).isEmpty();
      assertThat(source.queryOne("SELECT to_regnamespace('tailrace')")).isEqualTo("null");
      assertThat(Commands.expect(0, "remove", source.uri())).contains("No connector has left");
    }
  }

  @Test
  void removeGoesOnWhereARoleWithFewerRightsHasStopped() {
    try (TestDatabase source = Servers.sources().createDatabase()) {
      String role = Servers.uniqueName("cdc");
      String name = Servers.uniqueName("tailrace");
      source.execute(
          "CREATE ROLE " + role + " LOGIN REPLICATION; CREATE PUBLICATION " + name,
          "SELECT pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(name));

      assertThat(
              Commands.expect(2, "remove", "--yes", source.uri().replace("postgres@", role + "@")))
          .contains("Run this again with --slot " + name);
      assertThat(Commands.expect(2, "remove", "--yes", "--all", "--slot", name, source.uri()))
          .contains("in one way");
      Commands.expect(0, "remove", "--yes", "--slot", name, source.uri());

      assertThat(source.query("SELECT pubname FROM pg_publication")).isEmpty();
    }
  }

  @Test
  void removeSparesAPublicationThatOnlySharesTheSlotsName(@TempDir Path folder) throws IOException {
    try (TestDatabase source = Servers.sources().createDatabase()) {
      String name = Servers.uniqueName("export");
      source.execute(
          "CREATE PUBLICATION " + name,
          "SELECT pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(name));

      assertThat(Commands.expect(0, "remove", "--yes", "--slot", name, source.uri()))
          .contains("The publication " + name + " stays", "the replication slot " + name);
      assertThat(source.query("SELECT pubname FROM pg_publication")).containsExactly(name);

      Map<String, String> config = new HashMap<>(source.connectionConfig());
      config.putAll(
          Map.of(
              "connector.class", Pipeline.POSTGRES_SOURCE, "topic.prefix", "t", "slot.name", name));
      Path file = Files.writeString(folder.resolve("source.json"), Json.write(config));
      Commands.expect(0, "remove", "--yes", file.toString());
      assertThat(source.query("SELECT pubname FROM pg_publication")).isEmpty();
    }
  }
}
