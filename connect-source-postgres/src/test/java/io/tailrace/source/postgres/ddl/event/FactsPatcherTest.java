package io.tailrace.source.postgres.ddl.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.setup.TriggerInstaller;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class FactsPatcherTest {
  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  @Test
  void amendedFactsAreThoseOfAWholeDescription() throws SQLException {
    SentEvents sent = new SentEvents(database);
    database.execute(
        TriggerInstaller.script(),
        many("CREATE TYPE e AS ENUM (", "'l%d'"),
        many("CREATE TYPE r AS (", "a%d int"),
        many("CREATE TABLE t (id int PRIMARY KEY, ", "c%d int") + " PARTITION BY LIST (id)",
        "CREATE TABLE leaf PARTITION OF t DEFAULT; CREATE DOMAIN d int",
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END'");
    List<String> commands = new ArrayList<>();
    for (int i = 0; i < 35; i++) {
      commands.add("ALTER DOMAIN d ADD CHECK (VALUE <> %d)".formatted(i));
    }
    for (int i = 0; i < 8; i++) {
      commands.add(
          "ALTER TABLE t ADD w%d int; COMMENT ON TYPE e IS 'e'; COMMENT ON TYPE r IS 'r'"
              .formatted(i));
    }
    commands.addAll(
        """
        ALTER TABLE t ADD m e NOT NULL DEFAULT 'l1', ADD s serial, ADD g int GENERATED ALWAYS AS (c1 + 1) STORED
        COMMENT ON COLUMN leaf.c2 IS 'two'
        CREATE INDEX i ON leaf (c1, c2)
        ALTER TABLE t ADD CONSTRAINT k CHECK (c1 > 0), ADD CONSTRAINT u UNIQUE (id, c1)
        ALTER TABLE t RENAME c1 TO first
        COMMENT ON CONSTRAINT u ON t IS 'unique'
        ALTER INDEX i RENAME TO j
        ALTER TABLE t ALTER c2 TYPE bigint, ALTER c3 SET NOT NULL, ALTER c4 SET DEFAULT 4
        ALTER TABLE t ALTER c4 SET DEFAULT 5
        BEGIN; SAVEPOINT s; ALTER TABLE t ADD lost int; ROLLBACK TO s; ALTER TABLE t DROP c5; COMMIT
        DROP INDEX j; COMMENT ON COLUMN leaf.c2 IS NULL
        CREATE TRIGGER g BEFORE INSERT ON leaf EXECUTE FUNCTION f()
        ALTER TABLE leaf DISABLE TRIGGER g
        CREATE POLICY p ON leaf USING (c6 > 0)
        ALTER TABLE t DROP s, DROP CONSTRAINT k, ALTER c4 DROP DEFAULT
        ALTER TYPE e ADD VALUE 'between' BEFORE 'l2'
        ALTER TYPE e RENAME VALUE 'l3' TO 'three'
        ALTER TYPE r DROP ATTRIBUTE a2, ADD ATTRIBUTE z e
        ALTER DOMAIN d DROP CONSTRAINT d_check
        DROP TYPE e CASCADE
        """
            .lines()
            .toList());

    Map<String, ObjectFacts> amended = new HashMap<>();
    FactsPatcher edits = new FactsPatcher();
    int seen = sent.events().size();
    int partial = 0;
    try (Connection session = database.connect();
        Connection reader = Sessions.open(new Capture(database).settings().url(), "test")) {
      for (String command : commands) {
        Queries.execute(session, command);
        if (command.startsWith("ALTER DOMAIN d ADD")) {
          continue;
        }
        List<DdlEvent> events = sent.events();
        List<String> changed = List.of();
        for (DdlEvent event : events.subList(seen, events.size())) {
          amended.clear();
          edits.complete(event).orElseThrow().forEach(facts -> amended.put(facts.id(), facts));
          partial += event.edits().stream().anyMatch(edit -> edit.base() != null) ? 1 : 0;
          changed = event.changed();
        }
        seen = events.size();
        for (ObjectFacts whole : ObjectFacts.read(reader, changed)) {
          if (changed.contains(whole.id()) || !whole.kind().matches("type|partitioned")) {
            assertThat(amended.get(whole.id()))
                .as("%s after %s", whole.id(), command)
                .usingRecursiveComparison()
                .withEqualsForFields(Object::equals, "details")
                .ignoringFields("next")
                .isEqualTo(whole);
          }
        }
      }
    }
    assertThat(partial).isGreaterThan(20);
  }

  @Test
  void aStopWithinARunOfCommandsCostsNoCopy() throws SQLException {
    database.execute(many("CREATE TABLE t (id int PRIMARY KEY, ", "c%d int"));
    try (Capture capture = new Capture(database);
        Connection session = database.connect()) {
      capture.start().await("copy t");
      run(session, "ALTER TABLE t ADD a int");
      capture
          .until("a arrives", () -> capture.columns("t").contains("a"))
          .awaitCatalogSnapshot()
          .close();
      awaitIdleSlot(capture);
      Queries.execute(session, "ALTER TABLE t ADD b int; ALTER TABLE t ALTER b TYPE bigint");

      capture.start().awaitCatalogSnapshot();

      assertThat(capture.copies()).isEmpty();
      assertThat(capture.columns("t")).endsWith("a", "b");
    }
  }

  @Test
  void anAmendmentOfFactsThatTheConnectorLacksCostsACopy() throws SQLException {
    database.execute(
        many("CREATE TABLE t (id int PRIMARY KEY, ", "c%d int"), "INSERT INTO t VALUES (1)");
    try (Capture capture = new Capture(database);
        Connection session = database.connect()) {
      capture.start().await("copy t");
      run(
          session,
          """
          SELECT set_config(name, current_setting(name) || ';a1 made up', false)
          FROM concat('tailrace.edits_', 't'::regclass::int8 % 251) name;
          ALTER TABLE t ADD a int DEFAULT 7
          """);

      capture.until("a second copy", () -> capture.copies().size() == 2);

      assertThat(capture.story()).anyMatch(line -> line.matches("row t 1.*7"));
    }
  }

  private void awaitIdleSlot(Capture capture) {
    String idle = "SELECT NOT active FROM pg_replication_slots WHERE slot_name = ?";
    await().until(() -> database.queryOne(idle, capture.slot()).equals("t"));
  }

  /** The command comes after enough others to be described in pieces. */
  private static void run(Connection session, String command) throws SQLException {
    Queries.execute(session, "COMMENT ON TABLE t IS 'again';".repeat(10) + command);
  }

  private static String many(String start, String each) {
    return IntStream.rangeClosed(1, 40)
        .mapToObj(each::formatted)
        .collect(Collectors.joining(", ", start, ")"));
  }
}
