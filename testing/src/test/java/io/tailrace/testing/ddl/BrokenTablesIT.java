package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Catalogs;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table that cannot be mirrored is broken, the others flow, and each remedy ends it. */
class BrokenTablesIT {
  private static final String UNFIT =
      """
      CREATE FUNCTION half(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 / 2';
      CREATE TABLE by_call (id int) PARTITION BY LIST (half(id));
      CREATE TABLE by_call_0 PARTITION OF by_call FOR VALUES IN (0);
      CREATE TABLE by_call_rest PARTITION OF by_call DEFAULT;
      CREATE OPERATOR CLASS mine FOR TYPE text USING hash AS OPERATOR 1 =, FUNCTION 2 hashtextextended(text, bigint);
      CREATE TABLE by_class (v text PRIMARY KEY) PARTITION BY HASH (v mine);
      CREATE TABLE by_class_0 PARTITION OF by_class FOR VALUES WITH (MODULUS 1, REMAINDER 0);
      CREATE EXTENSION lo;
      CREATE TABLE files (id serial PRIMARY KEY, content lo);
      INSERT INTO by_call VALUES (1), (5); INSERT INTO by_class VALUES ('a'); INSERT INTO files VALUES (1, 7)""";

  private static final String[] BROKEN = {
    "public.by_call_0", "public.by_call_rest", "public.by_class_0", "public.files"
  };

  @AutoClose private final DirectMirror mirror = new DirectMirror();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void mendingTheCauseAndAResyncEndIt(boolean inFirstCopy) {
    mirror.sinkSetting("on.row.error", inFirstCopy ? "fail" : "quarantine");
    if (inFirstCopy) {
      mirror.source.execute(UNFIT);
      mirror.start();
    } else {
      mirror.start().awaitStream();
      mirror.source.execute(UNFIT);
    }
    assertThat(mirror.awaitBroken(BROKEN))
        .satisfiesExactly(
            cause -> assertThat(cause).contains("public.by_call", "half(id)", "ddl.mode=all"),
            cause -> assertThat(cause).contains("public.by_call", "half(id)", "ddl.mode=all"),
            cause -> assertThat(cause).contains("public.by_class", "mine"),
            cause -> assertThat(cause).contains("public.files", "lo", "allowlist", "resync"));
    mirror.source.execute(
        "INSERT INTO by_call VALUES (9); TRUNCATE by_class; ALTER TABLE files RENAME content TO body");
    mirror.awaitStream();
    mirror.restartSource();
    mirror.awaitStream();
    assertThat(mirror.awaitBroken(BROKEN)).allMatch(cause -> cause.startsWith("Cannot mirror"));

    mirror.target.execute("CREATE EXTENSION lo");
    mirror.resync("public.files");
    mirror.awaitRows("SELECT id, body FROM files", "1|7");

    mirror.sinkSetting("ddl.mode", "all").restartSink();
    mirror.resync("public.by_call, public.by_class");
    mirror.awaitRows("SELECT count(*) FROM by_call", "3");
    mirror.awaitRows(
        "SELECT name, state FROM tailrace.table_status WHERE state <> 'live'",
        "public.by_class_0|broken");
    assertThat(mirror.awaitBroken("public.by_class_0").get(0)).contains("mine", "Give the target");

    mirror.target.execute(
        "CREATE OPERATOR CLASS mine FOR TYPE text USING hash AS OPERATOR 1 =, FUNCTION 2 hashtextextended(text, bigint)");
    mirror.resync("public.by_class");
    mirror.awaitBroken();
    mirror.awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));
  }

  @Test
  void theTaskFailsWhileATableStaysBrokenAndADropOrAnExclusionEndsThat() {
    mirror.source.execute(UNFIT);
    mirror.start().awaitBroken(BROKEN);
    mirror.sinkSetting("fault.timeout.ms", "0").restartSink();
    assertThat(mirror.awaitFailure())
        .contains(BROKEN)
        .contains("half(id)", "allowlist", "excluding");

    mirror.source.execute("DROP TABLE by_class");
    mirror.sourceSetting("tables.exclude", "public.by_call, public.files").restartSource();
    mirror.sinkSetting("fault.timeout.ms", "60000").restartSink();

    mirror.awaitBroken();
    mirror.awaitStream();
    mirror.source.execute("DROP TABLE by_call, files");
    mirror.awaitEqual();
  }

  @Test
  void aLiveTableBreaksWhenItsNewDefinitionCannotBeMirrored() {
    mirror.source.execute(
        """
        CREATE EXTENSION lo; CREATE FUNCTION half(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 / 2';
        CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY);
        CREATE TABLE c (id int PRIMARY KEY); CREATE TABLE d (id int PRIMARY KEY);
        CREATE TABLE parent (id int NOT NULL) PARTITION BY LIST (half(id));
        INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO c VALUES (3); INSERT INTO d VALUES (4)""");
    mirror
        .sinkSetting("name.case", "lower")
        .start()
        .awaitRows("SELECT * FROM a, b, c, d", "1|2|3|4");

    mirror.source.execute(
        "ALTER TABLE a ADD content lo",
        "ALTER TABLE b ADD \"ID\" int; INSERT INTO b VALUES (20, 21)",
        "ALTER TABLE c RENAME TO \"A\"; CREATE TABLE c (other text); INSERT INTO c VALUES ('new')",
        "ALTER TABLE parent ATTACH PARTITION d DEFAULT");

    assertThat(mirror.awaitBroken("public.A", "public.a", "public.b", "public.d"))
        .satisfiesExactly(
            cause -> assertThat(cause).contains("public.A", "collides", "public.a"),
            cause -> assertThat(cause).contains("lo", "exclude the column"),
            cause -> assertThat(cause).contains("columns collide"),
            cause -> assertThat(cause).contains("public.parent", "partition key"));
    mirror.awaitRows("TABLE c", "new");
    assertThat(mirror.target.query("SELECT * FROM a, b, d")).containsExactly("1|2|4");

    mirror.source.execute(
        "ALTER TABLE \"A\" RENAME TO e; ALTER TABLE b RENAME \"ID\" TO other",
        "ALTER TABLE parent DETACH PARTITION d; DROP TABLE parent");
    mirror.sourceSetting("columns.exclude", "public.a.content").resync("public.*");
    mirror.awaitRows("SELECT count(*) FROM tailrace.table_status WHERE state <> 'live'", "0");
    mirror.source.execute("ALTER TABLE a DROP content");
    mirror.awaitEqual();
  }

  @Test
  void aResyncBringsBackWhatWasDroppedOnTheTargetWithAllThatWentAlong() {
    mirror.source.execute(
        """
        CREATE SCHEMA shop; SET search_path = shop; CREATE TYPE state AS ENUM ('new');
        CREATE TABLE customer (id int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, s state DEFAULT 'new');
        CREATE TABLE sale (id serial PRIMARY KEY, customer int REFERENCES customer) PARTITION BY RANGE (id);
        CREATE TABLE sale_rest PARTITION OF sale DEFAULT; CREATE INDEX ON sale (customer);
        CREATE VIEW public.sales AS SELECT id FROM sale;
        CREATE TABLE public.note (customer int PRIMARY KEY REFERENCES customer);
        INSERT INTO customer DEFAULT VALUES; INSERT INTO sale (customer) VALUES (1)""");
    mirror.sinkSetting("ddl.mode", "all").start().awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));

    mirror.target.execute("DROP SCHEMA shop CASCADE");
    mirror.source.execute(
        "ALTER TABLE shop.sale ADD total int DEFAULT 5; INSERT INTO note VALUES (1)");
    mirror.awaitRows("TABLE note", "1");
    mirror.awaitBroken("shop.customer", "shop.sale_rest");

    mirror.resync("shop.*");
    mirror.awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));
  }
}
