package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Catalogs;
import io.tailrace.testing.harness.Commands;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Schema changes that the target refused go through later, and leave no row wrong unsaid. */
class QuarantineRetryIT {
  private static final String LETTERS = "SELECT object FROM tailrace.dead_letters ORDER BY id";

  @AutoClose
  private final DirectMirror mirror =
      new DirectMirror().sinkSetting("ddl.mode", "all").sinkSetting("on.row.error", "quarantine");

  private final TestDatabase source = mirror.source;
  private final TestDatabase target = mirror.target;

  /** The first release stored only the statement of a command. */
  @ParameterizedTest
  @ValueSource(strings = {"retry", "resync", "first release"})
  void everyKindOfCommandGoesThroughOnceItsCauseIsMended(String way) {
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, gone text, n int, code int CONSTRAINT once UNIQUE)",
        "CREATE TABLE doomed (id int); CREATE TABLE grows (id int PRIMARY KEY); CREATE TABLE checked (n int)",
        "CREATE VIEW old AS SELECT 1 AS one",
        "INSERT INTO t VALUES (1, 'x', 1, 1); INSERT INTO doomed VALUES (1); INSERT INTO grows VALUES (1)");
    mirror.start().awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(source, target, "all"));
    target.execute(
        "CREATE SCHEMA mine; CREATE VIEW mine.v AS SELECT gone, n, doomed.id, one FROM t, doomed, old",
        "CREATE TABLE mine.child (more text) INHERITS (grows); CREATE TABLE mine.refers (code int REFERENCES t (code))",
        "CREATE TYPE fresh AS ENUM (); CREATE TYPE seen AS ENUM (); INSERT INTO checked VALUES (-1), (-1)");
    source.execute(
        "ALTER TABLE t DROP gone, DROP CONSTRAINT once",
        "ALTER TABLE t ALTER n TYPE bigint",
        "DROP TABLE doomed; DROP VIEW old",
        "ALTER TABLE grows ADD more int DEFAULT 7",
        "ALTER TABLE checked ADD CONSTRAINT positive CHECK (n > 0); CREATE UNIQUE INDEX wanted ON checked (n)",
        "CREATE UNIQUE INDEX regretted ON checked (n)",
        "CREATE TABLE fresh (id int PRIMARY KEY); CREATE VIEW seen AS SELECT 2 AS two",
        "INSERT INTO t VALUES (2, 2, 2)");
    mirror.awaitStream();
    assertThat(target.query(LETTERS)).hasSize(11);
    source.execute("DROP INDEX regretted");
    mirror.awaitStream();
    List<String> standing = target.query(LETTERS);
    assertThat(standing).hasSize(10);
    if (way.equals("first release")) {
      target.execute("UPDATE tailrace.dead_letters SET pending = NULL, written = false");
    }

    assertThat(retry(1)).contains("view mine.v depends", "Mend the causes").doesNotContain("Done");
    assertThat(target.query(LETTERS)).isEqualTo(standing);

    if (way.equals("retry")) {
      source.execute(
          "ALTER TABLE t RENAME TO renamed; CREATE TABLE t (gone text, code int CONSTRAINT later UNIQUE)");
      mirror.awaitStream();
    }
    target.execute("DROP SCHEMA mine CASCADE; DROP TYPE fresh, seen; DELETE FROM checked");
    switch (way) {
      case "retry" ->
          assertThat(retry(0)).contains("Done: table public.doomed", "Nothing is in quarantine.");
      case "resync" -> resync("marks.mark");
      default -> {
        assertThat(retry(1)).contains("tailrace resync", " public.grows public.t\n");
        resync("public.grows, public.t");
      }
    }
    mirror.awaitRows(LETTERS);
    source.execute("INSERT INTO fresh VALUES (1); INSERT INTO grows VALUES (2, 2)");
    mirror.awaitEqual();
    Catalogs.assertEqual(source, target, "all");
    assertThat(target.queryOne("SELECT to_regclass('doomed'), to_regclass('old')"))
        .isEqualTo("null|null");
  }

  @Test
  void whatHasHappenedSinceIsNeitherUndoneNorHidden() {
    source.execute(
        "CREATE TABLE rounded (v numeric(6, 1)); CREATE TABLE twice (v numeric(6, 2)); CREATE TABLE cut (v varchar(2))",
        "CREATE TABLE roomy (v varchar(9)); CREATE TABLE again (id int PRIMARY KEY, v text); CREATE TABLE reborn (v int)",
        "CREATE TABLE added (id int PRIMARY KEY); CREATE TABLE keyed (a int, b int, CONSTRAINT k UNIQUE (a))",
        "INSERT INTO twice VALUES (1.25); INSERT INTO again VALUES (1, 'old'); INSERT INTO added VALUES (1)");
    mirror.start().awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(source, target, "all"));
    target.execute(
        "CREATE SCHEMA mine; CREATE TABLE mine.child (v text) INHERITS (added)",
        "CREATE TABLE mine.refers (a int REFERENCES keyed (a))",
        "CREATE VIEW mine.v AS SELECT ROW(rounded.v, twice.v, cut.v, roomy.v, again.v, reborn.v)::text FROM rounded, twice, cut, roomy, again, reborn");
    source.execute(
        "ALTER TABLE rounded ALTER v TYPE numeric(6, 3); INSERT INTO rounded VALUES (1.234)",
        "ALTER TABLE twice ALTER v TYPE numeric(6, 0)",
        "ALTER TABLE twice ALTER v TYPE numeric(6, 3)",
        "ALTER TABLE cut ALTER v TYPE text; INSERT INTO cut VALUES ('ab  ')",
        "ALTER TABLE roomy ALTER v TYPE text; INSERT INTO roomy VALUES ('ab  ')",
        "ALTER TABLE again DROP v",
        "ALTER TABLE again ADD v text; INSERT INTO again VALUES (2, 'new')",
        "DROP TABLE reborn",
        "CREATE TABLE reborn (v int); INSERT INTO reborn VALUES (1)",
        "ALTER TABLE keyed DROP CONSTRAINT k",
        "ALTER TABLE keyed ADD CONSTRAINT k UNIQUE (b)",
        "ALTER TABLE added ADD v int DEFAULT 7");
    mirror.awaitStream();
    target.execute("DROP SCHEMA mine CASCADE; ALTER TABLE added ADD v int");
    source.execute("UPDATE added SET v = 8");
    mirror.awaitStream();

    mirror.stopSink();
    mirror.awaitRows("SELECT connected FROM tailrace.status", "f");
    assertThat(retry(2)).contains("No sink task", "Start it");
    mirror.restartSink();
    mirror.awaitStream();

    assertThat(retry(1))
        .contains(" public.added public.again public.cut public.rounded public.twice\n");
    assertThat(
            target.query(
                "SELECT added.v, again.v, reborn.v FROM added, again, reborn WHERE again.id = 2"))
        .containsExactly("8|new|1");

    resync("public.added, public.again, public.cut, public.rounded, public.twice");
    mirror.awaitRows(LETTERS);
    mirror.awaitEqual();
    Catalogs.assertEqual(source, target, "all");
  }

  @Test
  void aPartitionedTableFollowsAsAWhole() {
    source.execute(
        "CREATE TABLE p (id int, gone int, v numeric(6, 1)) PARTITION BY LIST (id); CREATE INDEX byid ON p (id)",
        "CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2)",
        "CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3); INSERT INTO p VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)");
    mirror.start().awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(source, target, "all"));
    target.execute(
        "CREATE SCHEMA mine; CREATE VIEW mine.v AS SELECT p.gone, p.v, p3.id FROM p, p3",
        "CREATE SEQUENCE taken");
    source.execute(
        "ALTER TABLE p DROP gone",
        "DROP TABLE p3; ALTER INDEX byid RENAME TO taken",
        "ALTER TABLE p ALTER v TYPE numeric(6, 3)",
        "INSERT INTO p VALUES (2, 2.345)");
    mirror.awaitStream();
    retry(1);

    target.execute("DROP SCHEMA mine CASCADE; DROP SEQUENCE taken");
    assertThat(retry(1))
        .contains(" public.p1 public.p2\n")
        .doesNotContain("Mend the causes of the schema");
    resync("public.p");
    mirror.awaitRows(LETTERS);
    mirror.awaitEqual();
    Catalogs.assertEqual(source, target, "all");
  }

  private String retry(int status) {
    return Commands.expect(status, "quarantine", "--retry", "--wait=30", target.uri());
  }

  private void resync(String tables) {
    mirror.sourceSetting("resync.id", "1").sourceSetting("resync.tables", tables).restartSource();
  }
}
