package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What the target has of its own beside tables of the source's names. */
class UsersObjectsIT {
  private static final String SALES =
      """
      CREATE TABLE sales (id int, note text) PARTITION BY LIST (id);
      CREATE TABLE sales_1 PARTITION OF sales FOR VALUES IN (1);
      CREATE TABLE sales_2 PARTITION OF sales FOR VALUES IN (2)""";
  private static final String ARCHIVE =
      "CREATE TABLE archive PARTITION OF sales FOR VALUES IN (9); INSERT INTO sales VALUES (9, 'mine')";

  @AutoClose private final DirectMirror mirror = new DirectMirror();

  @Test
  void aPartitionedTableWithRowsKeepsItsColumnsUntilItIsGivenUp() {
    mirror.source.execute(
        SALES, "ALTER TABLE sales ADD more int; INSERT INTO sales VALUES (1, 'a')");
    mirror.target.execute("CREATE TABLE sales (id int, note text) PARTITION BY LIST (id)", ARCHIVE);

    assertThat(mirror.start().awaitFailure()).contains("public.archive has rows");
    assertThat(mirror.target.query("TABLE sales")).containsExactly("9|mine");

    mirror.sinkSetting("on.existing.rows", "replace").restartSink();
    mirror.awaitRows("TABLE sales", "1|a|null");
  }

  @Test
  void keptPartitionsAreTheLogsButTheUsersOwnOutlastDrops() {
    String rows = "INSERT INTO sales VALUES (1, 'a'), (2, 'b')";
    mirror.source.execute(SALES, rows);
    mirror.target.execute(SALES, rows, ARCHIVE);
    mirror.sourceSetting("snapshot.mode", "schema-only").start();
    mirror.awaitRows("SELECT live_tables FROM tailrace.status", "3");
    mirror.source.execute("TRUNCATE sales_1", "ALTER TABLE sales ADD more int");
    mirror.awaitRows("TABLE sales ORDER BY 1", "2|b|null", "9|mine|null");

    mirror.source.execute("ALTER TABLE sales DROP note");
    assertThat(mirror.awaitFailure()).contains("public.archive has rows");
    mirror.target.execute(
        "ALTER TABLE sales DETACH PARTITION archive",
        "CREATE TABLE later PARTITION OF sales FOR VALUES IN (8)");
    mirror.restartSink();
    mirror.awaitStream();

    mirror.target.execute("INSERT INTO later VALUES (8)");
    mirror.source.execute("DROP TABLE sales");
    assertThat(mirror.awaitFailure()).contains("public.later has rows");
    mirror.target.execute("ALTER TABLE sales DETACH PARTITION later");
    mirror.restartSink();
    mirror.awaitRows(
        "SELECT to_regclass('sales'), * FROM archive, later", "null|9|mine|null|8|null");
  }

  @Test
  void theUsersSchemasTypesAndSequencesOutlastTheSources() {
    String own =
        """
        CREATE SCHEMA spare; CREATE SEQUENCE numbers; CREATE TYPE mood AS ENUM ('ok');
        CREATE DOMAIN age AS int; CREATE TYPE state AS ENUM ('new')""";
    mirror.target.execute(own, "CREATE TABLE diary AS SELECT 'new'::state");
    mirror.source.execute(
        own,
        "CREATE TABLE t (id int DEFAULT nextval('numbers'), m mood, a age); ALTER SEQUENCE numbers OWNED BY t.id",
        "CREATE SCHEMA app; CREATE TABLE app.t (id serial PRIMARY KEY); CREATE TYPE ours AS (n int)");
    mirror.start().awaitRows("SELECT live_tables FROM tailrace.status", "3");
    mirror.target.execute("CREATE TABLE app.notes AS SELECT 'mine'");

    mirror.source.execute(
        "DROP TABLE t; DROP TYPE mood, age, ours; DROP SCHEMA spare",
        "ALTER SCHEMA app RENAME TO shop; INSERT INTO shop.t DEFAULT VALUES");

    mirror.awaitRows(
        "SELECT to_regclass('numbers'), to_regtype('mood'), to_regtype('age'), to_regnamespace('spare'),"
            + " to_regtype('ours'), * FROM shop.t, app.notes",
        "numbers|mood|age|spare|null|1|mine");
    mirror.source.execute(
        "CREATE TYPE shop.size AS ENUM ('s')", "ALTER SCHEMA shop RENAME TO store");
    mirror.awaitRows("SELECT to_regnamespace('shop'), to_regtype('store.size')", "null|store.size");

    mirror.source.execute("ALTER TYPE state RENAME VALUE 'new' TO 'fresh'");
    assertThat(mirror.awaitFailure()).contains("public.state", "on.existing.rows=replace");
    assertThat(mirror.target.query("TABLE diary")).containsExactly("new");
    mirror.sinkSetting("on.existing.rows", "replace").restartSink();
    mirror.awaitRows("TABLE diary", "fresh");
  }

  @Test
  void theUsersSequenceNeitherGoesBackNorChanges() {
    mirror.target.execute("CREATE SEQUENCE ids; SELECT setval('ids', 5000)");
    mirror.source.execute("CREATE SEQUENCE ids; CREATE SEQUENCE mark; SELECT setval('ids', 6000)");
    String values =
        "SELECT last_value, max_value > 100 FROM pg_sequences WHERE schemaname = 'public' ORDER BY sequencename";
    mirror.start().awaitRows(values, "6000|t", "null|t");

    mirror.source.execute("SELECT setval('ids', 10), setval('mark', 7)");
    mirror.awaitRows(values, "6000|t", "7|t");

    mirror.source.execute("ALTER SEQUENCE ids MAXVALUE 100");
    assertThat(mirror.awaitFailure()).contains("sequence public.ids", "on.existing.rows=replace");
    assertThat(mirror.target.query(values)).containsExactly("6000|t", "7|t");
    mirror.sinkSetting("on.existing.rows", "replace").restartSink();
    mirror.awaitRows(values, "10|f", "7|t");
  }

  @Test
  void codeIsTakenOverOnlyWhereItIsTheSources() {
    String same =
        """
        CREATE TABLE t (v varchar(9)); CREATE VIEW alike AS SELECT v FROM t WHERE v IN ('a', 'b');
        CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.v = NEW.v || '!'; RETURN NEW; END$$;
        CREATE TRIGGER shout BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION shout();
        ALTER TABLE t ENABLE ALWAYS TRIGGER shout""";
    mirror.target.execute(
        same, "CREATE VIEW v AS SELECT 1 AS n; CREATE FUNCTION f() RETURNS int RETURN 1");
    mirror.source.execute(same, "INSERT INTO t VALUES ('copied')");
    mirror.sinkSetting("ddl.mode", "all").start().awaitRows("TABLE t", "copied!");
    mirror.source.execute("INSERT INTO t VALUES ('sent')");
    mirror.awaitRows("TABLE t ORDER BY 1", "copied!", "sent!");

    mirror.source.execute("CREATE VIEW v AS SELECT 2 AS n", "DROP VIEW v");
    assertThat(mirror.awaitFailure()).contains("view public.v", "defined differently");
    assertThat(mirror.target.query("TABLE v")).containsExactly("1");
    mirror.target.execute("ALTER VIEW v RENAME TO mine");
    mirror.restartSink();

    mirror.source.execute("CREATE FUNCTION f() RETURNS int RETURN 2");
    assertThat(mirror.awaitFailure()).contains("function public.f", "defined differently");
    assertThat(mirror.target.query("SELECT f()")).containsExactly("1");
    mirror.sinkSetting("on.existing.rows", "replace").restartSink();
    mirror.awaitRows("SELECT f()", "2");
  }

  @Test
  void aPlainColumnInPlaceOfAGeneratedOneIsDroppedOrMadeGenerated() {
    String twice = "twice int GENERATED ALWAYS AS (id * 2) STORED";
    mirror.source.execute(
        "CREATE TABLE a (id int PRIMARY KEY, " + twice + "); INSERT INTO a VALUES (1)");
    mirror.target.execute(
        "CREATE TABLE a (id int PRIMARY KEY, twice int); CREATE TABLE b (LIKE a INCLUDING ALL)");
    String remedy = "Make it generated on the target too, or drop it";
    mirror.sinkSetting("fault.timeout.ms", "0");
    assertThat(mirror.start().awaitFailure()).contains("public.a", remedy);
    mirror.target.execute("ALTER TABLE a DROP twice");
    mirror.restartSink();
    mirror.awaitRows("TABLE a", "1|2");

    mirror.source.execute("CREATE TABLE b (LIKE a INCLUDING ALL); INSERT INTO b VALUES (2)");
    assertThat(mirror.awaitFailure()).contains("public.b", remedy);
    mirror.target.execute("ALTER TABLE b DROP twice, ADD " + twice);
    mirror.restartSink();
    mirror.awaitEqual();
  }

  @Test
  void aTableMovesIntoTheSchemaOfOneThatWasRenamedForIt() {
    String table = "CREATE TABLE %s (id serial PRIMARY KEY, n int GENERATED ALWAYS AS IDENTITY)";
    mirror.source.execute(
        "CREATE SCHEMA app", table.formatted("app.t"), "INSERT INTO app.t VALUES (5)");
    mirror.target.execute(table.formatted("t"), "INSERT INTO t DEFAULT VALUES");
    mirror.start().awaitRows("TABLE app.t", "5|1");

    mirror.source.execute("ALTER TABLE app.t SET SCHEMA public");
    assertThat(mirror.awaitFailure()).contains("public.t has rows");
    mirror.target.execute("ALTER TABLE t RENAME TO mine");
    mirror.restartSink();

    mirror.awaitRows("SELECT * FROM t, mine", "5|1|1|1");
    mirror.restartSink();
    mirror.source.execute("DROP TABLE t");
    mirror.awaitRows("SELECT to_regclass('t')", "null");
    assertThat(mirror.target.query("INSERT INTO mine DEFAULT VALUES RETURNING *"))
        .containsExactly("2|2");
  }
}
