package io.tailrace.source.postgres.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.postgres.description.SequenceValue;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DdlEventHandlerTest {
  /**
   * Commands on a table (id int, n int, x numeric(8,3), s varchar(5)) that the target can repeat.
   */
  private static final List<String> REPLAYED =
      List.of(
          "ALTER TABLE %s ALTER n TYPE bigint",
          "ALTER TABLE %s ALTER id TYPE bigint, ALTER x TYPE numeric(12,5)",
          "ALTER TABLE %s ALTER s TYPE text",
          "DO $$ BEGIN ALTER TABLE %s ALTER n TYPE numeric; END $$",
          "ALTER TABLE %s ADD at timestamptz DEFAULT now()",
          "ALTER TABLE %s DROP n",
          "ALTER TABLE %s RENAME n TO m",
          "VACUUM FULL %s",
          "TRUNCATE %s");

  private static final List<String> COPIED =
      List.of(
          "ALTER TABLE %s ALTER n TYPE int USING n * 100",
          "ALTER TABLE %s ALTER n TYPE bigint USING n + 1",
          "DO $$ BEGIN EXECUTE 'ALTER TABLE %s ALTER n TYPE bigint US' || 'ING 0'; END $$",
          "ALTER TABLE %s ALTER n TYPE text",
          "ALTER TABLE %s ADD r float8 DEFAULT random()",
          "ALTER TABLE %s ADD r serial",
          "ALTER TABLE %s ADD r int GENERATED ALWAYS AS IDENTITY",
          "ALTER TABLE %s ALTER n TYPE bigint, ADD r int DEFAULT 5",
          "CREATE TABLE %s_as AS SELECT 1 AS id; DROP TABLE %<s; ALTER TABLE %<s_as RENAME TO %<s");

  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  @Test
  void onlyACommandThatComputesRowsNeedsASnapshot() {
    List<String> commands = Stream.concat(REPLAYED.stream(), COPIED.stream()).toList();
    try (Capture capture = new Capture(database)) {
      capture.start();
      for (int i = 0; i < commands.size(); i++) {
        database.execute(
            "CREATE TABLE t%d (id int PRIMARY KEY, n int, x numeric(8,3), s varchar(5)); INSERT INTO t%<d VALUES (1, 2, 3, 'a')"
                .formatted(i),
            commands.get(i).formatted("t" + i));
      }
      capture.awaitCatalogSnapshot();
      assertThat(
              capture.copies().stream()
                  .map(name -> commands.get(Integer.parseInt(name.substring(1)))))
          .containsExactlyInAnyOrderElementsOf(COPIED);
    }
  }

  @Test
  void commandsMissedWhileStoppedAreReplayedInPlace() {
    database.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE gone (id int PRIMARY KEY)");
    try (Capture capture = new Capture(database)) {
      capture.start().await("copy t", "copy gone").close();
      database.execute(
          "INSERT INTO t VALUES (1); ALTER TABLE t ADD a int DEFAULT 7; INSERT INTO t VALUES (2)",
          "INSERT INTO gone VALUES (1); DROP TABLE gone",
          "ALTER TABLE t RENAME TO u; ALTER TABLE u ALTER a TYPE bigint; INSERT INTO u VALUES (3)");
      capture.start().awaitCatalogSnapshot();
      assertThat(capture.story())
          .containsSubsequence(
              "insert t 1",
              "describe t",
              "insert t 2|7",
              "insert gone 1",
              "drop gone",
              "describe u",
              "insert u 3|7");
      assertThat(capture.copies()).isEmpty();
    }
  }

  @Test
  void aPartitionedTablesSequenceIsRenamedInPlaceAfterARestart() {
    database.execute(
        "CREATE TABLE p (id serial) PARTITION BY LIST (id); CREATE TABLE t (id int PRIMARY KEY)");
    try (Capture capture = new Capture(database)) {
      capture.start().awaitCatalogSnapshot().close();
      database.execute(
          "ALTER SEQUENCE p_id_seq RENAME TO counter", "ALTER INDEX t_pkey RENAME TO p_id_seq");
      int before = capture.text().length();
      capture.start().awaitCatalogSnapshot();
      String log = capture.text().substring(before);
      assertThat(log.indexOf("counter")).isBetween(0, log.indexOf("p_id_seq"));
    }
  }

  @Test
  void aCommandThatMissedAnEarlierOneIsNotBelieved() throws SQLException {
    try (Capture capture = new Capture(database);
        Connection late = database.connect()) {
      capture.start();
      database.execute("CREATE TABLE t (id int PRIMARY KEY)");
      late.setAutoCommit(false);
      late.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
      Queries.execute(late, "SELECT 1");
      database.execute("ALTER TABLE t ADD a int DEFAULT 1; INSERT INTO t VALUES (0)");
      Queries.execute(late, "ALTER TABLE t ADD b int DEFAULT 2");
      late.commit();
      capture.await("row t 0|1|2", "copy t");
      assertThat(capture.columns("t")).containsExactly("id", "a", "b");
    }
  }

  @Test
  void concurrentIndexesBothArrive() throws SQLException {
    try (Capture capture = new Capture(database);
        Connection first = database.connect()) {
      capture.start();
      database.execute("CREATE TABLE t (id int PRIMARY KEY, a int, b int)");
      first.setAutoCommit(false);
      Queries.execute(first, "CREATE INDEX a ON t (a)");
      database.execute("CREATE INDEX b ON t (b)");
      first.commit();
      capture.awaitCatalogSnapshot();
      assertThat(capture.table("t").parts()).hasSize(3);
      assertThat(capture.described(IndexDetails.class))
          .extracting(IndexDetails::name)
          .contains("a", "b");
      assertThat(capture.copies()).isEmpty();
    }
  }

  @Test
  void aRewriteThatNoTriggerSawIsCopied() {
    try (Capture capture = new Capture(database)) {
      capture.start();
      database.execute(
          "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)",
          """
          ALTER EVENT TRIGGER tailrace_table_rewrite DISABLE; ALTER EVENT TRIGGER tailrace_ddl_command_end DISABLE;
          ALTER TABLE t ALTER n TYPE int USING 5;
          ALTER EVENT TRIGGER tailrace_table_rewrite ENABLE ALWAYS; ALTER EVENT TRIGGER tailrace_ddl_command_end ENABLE ALWAYS
          """);
      capture.await("row t 1|5");
    }
  }

  @Test
  void onlyHarmlessExpressionsAreAllowed() {
    List<String> allowed =
        List.of(
            "'x'",
            "now()",
            "upper('x') || 1",
            "gen_random_uuid()",
            "current_date",
            "nextval('s')",
            "CASE WHEN random() < 0.5 THEN 'a' END",
            "jsonb_build_object('a', 1)");
    List<String> refused =
        List.of(
            "mine()",
            "upper(mine())",
            "1 OPERATOR(public.+) 1",
            "query_to_xml('SELECT 1', true, true, '')",
            "pg_read_file('x')",
            "set_config('a.b', 'c', false)",
            "setval('s', 1)",
            "nextval('s'::text)",
            "pg_sleep(1)");
    List<String> all = Stream.concat(allowed.stream(), refused.stream()).toList();
    database.execute(
        """
        CREATE SEQUENCE s;
        CREATE FUNCTION mine() RETURNS text IMMUTABLE RETURN 'x';
        CREATE FUNCTION plus(int, int) RETURNS int IMMUTABLE RETURN 0;
        CREATE OPERATOR public.+ (LEFTARG = int, RIGHTARG = int, FUNCTION = plus)
        """,
        all.stream()
            .map(one -> "c" + all.indexOf(one) + " text DEFAULT (" + one + ")::text")
            .collect(Collectors.joining(", ", "CREATE TABLE t (", ")")));
    try (Capture capture = new Capture(database)) {
      capture.start().await("copy t");
      assertThat(capture.table("t").columns())
          .filteredOn(column -> column.expression().allowed())
          .extracting(column -> all.get(column.number() - 1))
          .isEqualTo(allowed);
    }
  }

  @Test
  void sequencesKeepUp() {
    database.execute("CREATE TABLE t (id serial PRIMARY KEY); CREATE SEQUENCE unused START 40");
    try (Capture capture = new Capture(database)) {
      capture.start();
      awaitValue(capture, "unused", 40, false, false);
      database.execute(
          "INSERT INTO t SELECT FROM generate_series(1, 100)",
          "SELECT setval('unused', 70, false)");
      awaitValue(capture, "t_id_seq", 100, true, false);
      awaitValue(capture, "unused", 70, false, false);
      database.execute("ALTER SEQUENCE t_id_seq RESTART WITH 5");
      awaitValue(capture, "t_id_seq", 5, false, true);
    }
  }

  private void awaitValue(
      Capture capture, String name, long value, boolean called, boolean restarted) {
    SequenceValue wanted =
        new SequenceValue(
            database.queryOne("SELECT ?::regclass::oid", name), value, called, restarted);
    capture.until(wanted.toString(), () -> capture.described(SequenceValue.class).contains(wanted));
  }
}
