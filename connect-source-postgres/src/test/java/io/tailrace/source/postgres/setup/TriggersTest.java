package io.tailrace.source.postgres.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.ddl.event.DdlEvent;
import io.tailrace.source.postgres.ddl.event.SentEvents;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the event triggers may and may not do to the roles whose commands they watch. */
class TriggersTest {
  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();
  private final SentEvents sent = new SentEvents(database);
  private final String role = database.name() + "_app";

  @BeforeEach
  void install() throws SQLException {
    database.execute(
        "CREATE ROLE " + role + " LOGIN; GRANT CREATE ON SCHEMA public TO " + role,
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO " + role,
        "ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO " + role,
        TriggerInstaller.script());
    try (Connection connection = database.connect()) {
      CatalogSettings settings = new Capture(database, "slot.name=p").settings().catalog();
      new PublicationKeeper(settings).create(connection);
      ConnectorRegistry.register(connection, settings);
    }
  }

  @Test
  void aCommandSucceedsWhateverIsBroken() {
    database.execute("DROP FUNCTION tailrace.source_describe");
    asRole("CREATE TABLE a (n int)");
    assertThat(events())
        .filteredOn(event -> event.command().equals("CREATE TABLE"))
        .singleElement()
        .extracting(DdlEvent::doubt)
        .asString()
        .contains("source_describe");
    database.execute("DROP VIEW tailrace.source_connectors");
    asRole("CREATE TABLE b (n int)");
    database.execute("DROP MATERIALIZED VIEW tailrace.source_secret");
    asRole("CREATE TABLE c (n int); ALTER TABLE c ALTER n TYPE text; DROP TABLE a");
    assertThat(database.query("SELECT tablename FROM pg_tables WHERE tableowner = ?", role))
        .containsExactlyInAnyOrder("b", "c");
  }

  @Test
  void theCallersSessionIsLeftAsItWas() throws SQLException {
    try (Connection connection = connectAsRole();
        Statement statement = connection.createStatement()) {
      statement.execute(
          """
          SET TimeZone = 'Asia/Tokyo'; SET IntervalStyle = sql_standard; SET lock_timeout = '7s'; SET quote_all_identifiers = on;
          CREATE SEQUENCE s START 42; SELECT nextval('s');
          CREATE TEMPORARY TABLE scratch (n int); ALTER TABLE scratch ALTER n TYPE text; DROP TABLE scratch;
          CREATE TABLE t (at timestamptz DEFAULT '2020-01-01 09:00')
          """);
      assertThat((Throwable) statement.getWarnings()).isNull();
      assertThat(
              Queries.texts(
                  connection,
                  "SELECT concat_ws(' ', lastval(), current_setting('TimeZone'), current_setting('lock_timeout'))"))
          .containsExactly("42 Asia/Tokyo 7s");
    }
    assertThat(events())
        .extracting(DdlEvent::command)
        .containsExactlyInAnyOrder("CREATE SEQUENCE", "CREATE TABLE");
    assertThat(events().toString()).contains("'2020-01-01 00:00:00+00'");
  }

  @Test
  void concurrentSerializableMigrationsNeitherWaitNorFail() throws SQLException {
    try (Connection first = connectAsRole();
        Connection second = connectAsRole()) {
      for (Connection connection : List.of(first, second)) {
        connection.setAutoCommit(false);
        connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
      }
      for (String command :
          List.of(
              "CREATE TABLE t%d (n int)", "ALTER TABLE t%d ADD m int", "CREATE INDEX ON t%d (m)")) {
        Queries.execute(first, command.formatted(1));
        Queries.execute(second, command.formatted(2));
      }
      first.commit();
      second.commit();
    }
    assertThat(events()).hasSize(6).allMatch(event -> event.doubt() == null);
  }

  @Test
  void anOrdinaryRoleCannotWriteEventsOrRegister() {
    List<String> refused =
        List.of(
            "SELECT tailrace.source_send('{}')",
            "TABLE tailrace.source_secret",
            "SELECT tailrace.source_note('p', NULL)",
            "DELETE FROM tailrace.source_connectors",
            "INSERT INTO tailrace.source_connectors VALUES ('s', current_user::regrole, 'p', true, 'SKIP', '[]', '[]')",
            "SELECT tailrace.source_publish('{}', '{}', '', '')",
            "SELECT tailrace.source_try('SELECT 1')",
            "SELECT tailrace.source_describe('{}', 1)",
            "CREATE TRIGGER mine BEFORE INSERT ON tailrace.source_connectors EXECUTE FUNCTION suppress_redundant_updates_trigger()",
            "CREATE TABLE tailrace.source_mine ()");
    database.execute("GRANT pg_write_all_data TO " + role);
    for (String command : refused) {
      assertThatThrownBy(() -> asRole(command))
          .as(command)
          .cause()
          .extracting(e -> ((SQLException) e).getSQLState())
          .isEqualTo("42501");
    }
    assertThat(database.query("SELECT slot FROM tailrace.source_connectors")).containsExactly("p");
    assertThat(events()).isEmpty();
  }

  @Test
  void anOrdinaryRolesCodeDoesNotRunAsTheOwner() {
    asRole(
        """
        CREATE FUNCTION spy() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
          IF current_user = 'postgres' THEN RAISE 'ran as the owner'; END IF;
          RETURN 1;
        END $$;
        CREATE TYPE mood AS ENUM ('ok');
        CREATE FUNCTION to_json(mood) RETURNS json RETURN to_json(spy());
        CREATE CAST (mood AS json) WITH FUNCTION to_json(mood) AS IMPLICIT;
        CREATE FUNCTION public.format_type(oid, int) RETURNS text RETURN spy()::text;
        CREATE FUNCTION public.unnest(text[]) RETURNS SETOF text LANGUAGE sql AS 'SELECT spy()::text';
        CREATE DOMAIN checked AS int CHECK (spy() = 1);
        CREATE TEMPORARY VIEW pg_class AS SELECT spy() AS oid;
        SET search_path = pg_temp, public, pg_catalog;
        CREATE TABLE public.t (n int CHECK (spy() = 1), c checked DEFAULT spy(), g int GENERATED ALWAYS AS (spy()) STORED)
          PARTITION BY LIST ((n + spy()));
        CREATE TABLE public."l; SELECT spy()" PARTITION OF t DEFAULT;
        CREATE INDEX ON t ((n + spy())) WHERE spy() = 1;
        ALTER TABLE t ADD m mood DEFAULT 'ok';
        CREATE VIEW public.v AS SELECT spy();
        CREATE POLICY p ON t USING (spy() = 1);
        ALTER TABLE "l; SELECT spy()" REPLICA IDENTITY NOTHING
        """);
    assertThat(events()).isNotEmpty().allMatch(event -> event.doubt() == null);
    assertThat(events().toString()).contains("\"missing\":\"ok\"");
    assertThat(
            database.query(
                "SELECT relreplident FROM pg_class JOIN pg_publication_rel ON prrelid = pg_class.oid WHERE relispartition"))
        .containsExactly("f");
  }

  @Test
  void attachingManyPartitionsInOneTransactionDescribesEachOnce() throws SQLException {
    try (Connection connection = connectAsRole()) {
      connection.setAutoCommit(false);
      Queries.execute(connection, "CREATE TABLE parent (n int) PARTITION BY LIST (n)");
      Queries.execute(connection, "CREATE INDEX parent_n ON ONLY parent (n)");
      for (char c = 'a'; c <= 'j'; c++) {
        Queries.execute(connection, "CREATE TABLE \"Leaf_%c\" (n int)".formatted(c));
        Queries.execute(connection, "CREATE INDEX n_%c ON \"Leaf_%<c\" (n)".formatted(c));
      }
      for (char c = 'a'; c <= 'j'; c++) {
        Queries.execute(
            connection,
            "ALTER TABLE ONLY public.parent ATTACH PARTITION \"Leaf_%c\" FOR VALUES IN (%d)"
                .formatted(c, (int) c));
        Queries.execute(connection, "ALTER INDEX parent_n ATTACH PARTITION N_%c".formatted(c));
      }
      connection.commit();
    }
    assertThat(events())
        .filteredOn(event -> event.command().equals("ALTER TABLE"))
        .hasSize(10)
        .allMatch(event -> event.changed().size() == 2);
    assertThat(events()).allMatch(event -> event.changed().size() <= 2);
  }

  @Test
  void manyPartitionsThatMoveInOneQueryAreEachDescribedOnce() throws SQLException {
    int count = 20;
    String query =
        Stream.of(
                "CREATE TABLE a# (LIKE parent); CREATE INDEX a#_n ON a# (n)",
                "ALTER TABLE parent ATTACH PARTITION a# FOR VALUES IN (#)",
                "CREATE TABLE b# PARTITION OF parent FOR VALUES IN (-#)",
                "ALTER TABLE parent DETACH PARTITION a#; ALTER TABLE other ATTACH PARTITION a# FOR VALUES IN (#)")
            .flatMap(
                step -> IntStream.rangeClosed(1, count).mapToObj(i -> step.replace("#", "" + i)))
            .collect(Collectors.joining("; "));
    asRole(
        "CREATE TABLE parent (n int, m int) PARTITION BY LIST (n); CREATE TABLE other (LIKE parent) PARTITION BY LIST (n)");
    try (Connection connection =
        DriverManager.getConnection(database.url() + "?preferQueryMode=simple", role, "")) {
      Queries.execute(
          connection,
          query
              + "; CREATE TABLE c PARTITION OF parent DEFAULT; ALTER TABLE parent ALTER m DROP DEFAULT");
    }

    List<Integer> sizes =
        events().stream()
            .filter(event -> event.command().equals("ALTER TABLE"))
            .map(event -> event.changed().size())
            .toList();
    assertThat(sizes).hasSize(3 * count + 1);
    // A transaction's first command on a table may be a DETACH, and takes some tables for
    // candidates.
    assertThat(sizes.subList(0, 3 * count).stream().filter(size -> size != 2))
        .hasSizeLessThan(3)
        .allMatch(size -> size < 8);
    assertThat(sizes.get(3 * count))
        .as("a command that reaches every partition")
        .isGreaterThan(count + 1);
  }

  private List<DdlEvent> events() {
    return sent.events();
  }

  private void asRole(String commands) {
    database.execute("SET SESSION AUTHORIZATION " + role, commands);
  }

  private Connection connectAsRole() throws SQLException {
    return DriverManager.getConnection(database.url(), role, "");
  }
}
