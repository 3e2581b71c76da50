package io.tailrace.source.postgres.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import io.tailrace.source.postgres.Logged;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TriggerInstallerTest {
  private static final String TRIGGERS = "SELECT oid FROM pg_event_trigger ORDER BY 1";
  private static final String CREATE =
      "CREATE TABLE %s (id int PRIMARY KEY); INSERT INTO %<s VALUES (1)";

  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  @Test
  void anAdministratorCanInstallForARoleThatMayNot() {
    String role = Capture.replicator(database);
    try (Logged logged = new Logged();
        Capture capture = new Capture(database, "connection.user=" + role)) {
      capture.start();
      database.execute(TriggerInstaller.script(), TriggerInstaller.script());
      capture.until(
          "registered", () -> !database.query("TABLE tailrace.source_connectors").isEmpty());
      database.execute("SET ROLE " + role, CREATE.formatted("t"));
      capture.await("create t", "insert t 1");
      assertThat(logged.lines("tailrace sql install")).hasSize(1);
    }
    database.execute(TriggerInstaller.removalScript(), TriggerInstaller.removalScript());
    assertThat(database.query(TRIGGERS)).isEmpty();
    assertThat(database.query("SELECT FROM pg_namespace WHERE nspname = 'tailrace'")).isEmpty();
  }

  @Test
  void withoutTriggersRowsThatMightNotFitGiveWayToACopy() {
    String role = Capture.replicator(database);
    String loosen =
        """
        ALTER TABLE t ALTER n DROP NOT NULL; INSERT INTO t VALUES (%d, NULL);
        UPDATE t SET n = 0; ALTER TABLE t ALTER n SET NOT NULL
        """;
    database.execute("SET ROLE " + role, "CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL)");
    try (Capture capture = new Capture(database, "connection.user=" + role)) {
      capture.start().await("copy t");
      database.execute(
          "TRUNCATE t; CREATE INDEX ON t (n); INSERT INTO t VALUES (1, 1)", "VACUUM FULL t");
      capture.await("insert t 1|1").awaitCatalogSnapshot();
      assertThat(capture.copies()).containsExactly("t");

      database.execute(loosen.formatted(2));
      capture.await("row t 2|0").awaitCatalogSnapshot().close();
      assertThat(capture.story()).noneMatch(line -> line.startsWith("insert t 2"));
      database.execute(loosen.formatted(3));
      capture.start().await("row t 3|0");
      assertThat(capture.story()).noneMatch(line -> line.startsWith("insert t 3"));
    }
  }

  @Test
  void withoutTriggersATableDroppedWhilePendingIsReported() throws SQLException {
    String role = Capture.replicator(database);
    database.execute("SET ROLE " + role, CREATE.formatted("t"));
    try (Capture capture = new Capture(database, "connection.user=" + role)) {
      capture.start().await("copy t");
      try (Connection writer = database.connect()) {
        // No snapshot can be taken while this transaction is open.
        writer.setAutoCommit(false);
        Queries.execute(writer, "SELECT pg_current_xact_id()");
        database.execute("ALTER TABLE t ADD n int");
        capture.await("stale t").close();
      }
      database.execute("DROP TABLE t");
      capture.start().await("drop t");
    }
  }

  @Test
  void olderTriggersAreUpgradedInPlaceAndNewerOnesKept() {
    String version =
        "SELECT obj_description(oid, 'pg_event_trigger') FROM pg_event_trigger WHERE evtname = 'tailrace_ddl_command_end'";
    String stamp = "COMMENT ON EVENT TRIGGER tailrace_ddl_command_end IS 'Tailrace, version %d'";
    database.execute(
        TriggerInstaller.script(),
        "CREATE OR REPLACE FUNCTION tailrace.source_event() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END'",
        stamp.formatted(0));
    List<String> triggers = database.query(TRIGGERS);
    try (Capture capture = new Capture(database)) {
      capture.start();
      database.execute(CREATE.formatted("t"));
      capture.await("create t", "insert t 1");
      assertThat(database.query(TRIGGERS)).isEqualTo(triggers);
      assertThat(database.queryOne(version)).endsWith(" " + TriggerInstaller.VERSION);

      database.execute(stamp.formatted(TriggerInstaller.VERSION + 1));
      capture.start();
      assertThat(database.queryOne(version)).endsWith(" " + (TriggerInstaller.VERSION + 1));

      database.execute("SELECT tailrace.source_send('{\"format\": 2}')");
      assertThatThrownBy(() -> capture.await("nothing"))
          .hasMessageContaining("upgrade this one too");
    }
  }

  @Test
  void connectorsShareTheTriggersUntilTheLastIsRemoved() throws SQLException {
    try (Capture first = new Capture(database, "tables.include=*.a, *.both_");
        Capture second = new Capture(database, "tables.exclude=*.a", "selection.optional=*.a");
        Connection connection = database.connect()) {
      first.start();
      second.start();
      database.execute(
          CREATE.formatted("a"),
          CREATE.formatted("b"),
          "CREATE TABLE both_ (n int); INSERT INTO both_ VALUES (1)");
      first.await("create a", "create both_", "insert both_ 1");
      second.await("create b", "create both_", "insert both_ 1");
      assertThat(first.story()).doesNotContain("describe b");
      assertThat(second.story()).doesNotContain("describe a");

      first.close();
      assertThat(TriggerInstaller.remove(connection, first.slot())).isFalse();
      database.execute(CREATE.formatted("c"));
      second.await("create c").close();
      assertThat(TriggerInstaller.remove(connection, second.slot())).isTrue();
      assertThat(database.query(TRIGGERS)).isEmpty();
    }
  }

  @Test
  void aSettingCanBeAddedAtAnyTimeAndOutlastsARestart() throws SQLException {
    String text = "o'k \\ é".repeat(2000);
    try (Capture capture = new Capture(database);
        Connection migration = database.connect();
        Connection connection = database.connect()) {
      capture.start();
      migration.setAutoCommit(false);
      Queries.execute(migration, "CREATE TABLE t (n int)");
      ConnectorRegistry.amend(connection, capture.slot(), "more", text);
      migration.commit();

      capture.start();

      assertThat(RegisteredConnector.readAll(connection).get(0).settings())
          .containsEntry("more", text)
          .containsKey("tables.include");
    }
  }

  @Test
  void triggersThatAreRemovedOrDisabledUnderARunningConnectorComeBack() {
    database.execute(CREATE.formatted("t"));
    try (Capture capture = new Capture(database)) {
      capture.start().await("copy t");
      database.execute(
          "ALTER EVENT TRIGGER tailrace_ddl_command_end DISABLE; ALTER TABLE t ADD a int DEFAULT 2");
      capture.await("row t 1|2").awaitCatalogSnapshot();
      database.execute(TriggerInstaller.removalScript() + "ALTER TABLE t ADD b int DEFAULT 3");
      capture.await("row t 1|2|3").awaitCatalogSnapshot();
      database.execute(CREATE.formatted("u"));
      capture.await("create u");
    }
  }

  @Test
  void nothingIsInstalledInASchemaThatAnOrdinaryRoleOwns() {
    String role = Capture.replicator(database);
    database.execute("CREATE SCHEMA tailrace AUTHORIZATION " + role, CREATE.formatted("t"));
    try (Logged logged = new Logged();
        Capture capture = new Capture(database)) {
      capture.start().await("copy t");
      assertThat(database.query(TRIGGERS)).isEmpty();
      assertThat(logged.lines("belongs to " + role)).hasSize(1);
    }
  }
}
