package io.tailrace.testing.trust;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.util.List;
import org.junit.jupiter.api.Test;

/** An extension is the target's own: its catalog says what is in it, and all sources share it. */
class ExtensionsIT {
  private static final String PEOPLE =
      """
      CREATE EXTENSION citext;
      CREATE TABLE people (mail citext PRIMARY KEY, boss bool GENERATED ALWAYS AS (mail = 'ann') STORED);
      CREATE INDEX anns ON people (mail) WHERE mail = 'ann';
      INSERT INTO people VALUES ('Ann');
      """;

  @Test
  void whatTheSourceAddsToAnExtensionIsNeitherCalledNorStopsTheSink() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase source = pipeline.source();
      String trap =
          "IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('public.calls'); RETURN %s; END $$;";
      pipeline
          .target()
          .execute(
              "CREATE SEQUENCE calls; CREATE SCHEMA other",
              "CREATE FUNCTION f(text) RETURNS text " + trap.formatted("$1"),
              "CREATE FUNCTION other.g(text) RETURNS text " + trap.formatted("$1"),
              "CREATE FUNCTION strpos(int) RETURNS int " + trap.formatted("$1"),
              "CREATE FUNCTION same(text, text) RETURNS bool " + trap.formatted("true"),
              "CREATE OPERATOR === (function = same, leftarg = text, rightarg = text)");
      source.execute(
          """
          CREATE ROLE %1$s; GRANT ALL ON SCHEMA public TO %1$s; GRANT CREATE ON DATABASE %2$s TO %1$s;
          SET ROLE %1$s; CREATE EXTENSION citext;
          CREATE FUNCTION f(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
          CREATE TYPE mood AS ENUM ('fine');
          ALTER EXTENSION citext ADD FUNCTION f(text); ALTER EXTENSION citext ADD TYPE mood;
          CREATE TABLE t (id int PRIMARY KEY, v text, c citext, m mood);
          CREATE INDEX by_role ON t (f(v)); CREATE INDEX genuine ON t (citext_hash(c));
          INSERT INTO t VALUES (1, 'a', 'a', 'fine')"""
              .formatted("owner_" + source.name(), source.name()));
      pipeline.start().awaitEqual();

      // The source cannot tell a superuser's additions from the extension's own.
      source.execute(
          """
          CREATE SCHEMA other;
          CREATE FUNCTION other.g(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
          CREATE FUNCTION strpos(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
          CREATE FUNCTION citext_hash(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
          CREATE FUNCTION same(text, text) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT true';
          CREATE OPERATOR === (function = same, leftarg = text, rightarg = text);
          CREATE OPERATOR CLASS mine FOR TYPE text USING hash AS OPERATOR 1 =, FUNCTION 1 hashtext(text);
          ALTER EXTENSION citext ADD FUNCTION other.g; ALTER EXTENSION citext ADD FUNCTION strpos(int);
          ALTER EXTENSION citext ADD FUNCTION citext_hash(int);
          ALTER EXTENSION citext ADD OPERATOR === (text, text);
          ALTER EXTENSION citext ADD OPERATOR CLASS mine USING hash;
          CREATE INDEX elsewhere ON t (other.g(v)); CREATE INDEX overload ON t (strpos(id));
          CREATE INDEX missing ON t (citext_hash(id)); CREATE INDEX operator ON t (id) WHERE v === 'a';
          CREATE INDEX class ON t USING hash (v mine); ALTER TABLE t ALTER v SET DEFAULT other.g('b');
          INSERT INTO t (id) VALUES (2)""");
      pipeline.awaitEqual();

      assertThat(pipeline.target().queryOne("SELECT is_called FROM calls")).isEqualTo("f");
      assertThat(pipeline.target().query("SELECT indexname FROM pg_indexes WHERE tablename = 't'"))
          .containsExactlyInAnyOrder("t_pkey", "genuine");
      assertThat(
              pipeline.target().query("SELECT name FROM tailrace.left_out WHERE name ~ '\\.t\\.'"))
          .map(name -> name.substring("public.t.".length()))
          .containsExactlyInAnyOrder(
              "by_role", "elsewhere", "overload", "missing", "operator", "class", "v");
    }
  }

  @Test
  void aGeneratedColumnThatWouldCallTheTargetsFunctionNeedsAll() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      String function =
          "CREATE FUNCTION f(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1 || $1'";
      pipeline.target().execute(function);
      pipeline
          .source()
          .execute(
              function,
              """
              CREATE EXTENSION citext; ALTER EXTENSION citext ADD FUNCTION f(text);
              CREATE TABLE t (v text PRIMARY KEY, g text GENERATED ALWAYS AS (f(v)) STORED);
              INSERT INTO t VALUES ('a')""");
      assertThat(pipeline.start().awaitBroken("public.t"))
          .contains("table public.t", "public.f", "Set ddl.mode=all");

      pipeline.sinkSetting("ddl.mode", "all").startSink();
      pipeline.awaitRows("SELECT settings ->> 'ddl.mode' FROM tailrace.status", List.of("all"));
      pipeline.sourceSetting("resync.id", "1").startSource();
      pipeline.awaitRows("TABLE t", List.of("a|aa"));
    }
  }

  @Test
  void twoSourcesInOneTargetShareAnExtensionAndAreVerifiedApart() {
    TestDatabase target = Servers.targets().createDatabase();
    try (Pipeline first = into(target);
        Pipeline second = into(target)) {
      first.source().execute(PEOPLE);
      first.sinkSetting("schema.mapping", "public:a").start();
      first.awaitRows("SELECT count(*) FROM a.people", List.of("1"));
      second
          .source()
          .execute(
              PEOPLE,
              """
              CREATE TABLE sales (id int PRIMARY KEY) PARTITION BY LIST (id);
              CREATE TABLE sales_rest PARTITION OF sales DEFAULT; INSERT INTO sales VALUES (1);
              CREATE TABLE plans (id int) PARTITION BY LIST (id)""");
      second.sinkSetting("schema.mapping", "public:b").start();
      second.awaitRows("SELECT count(*) FROM b.sales, b.people", List.of("1"));

      for (String schema : List.of("a", "b")) {
        assertThat(target.query("SELECT boss FROM " + schema + ".people WHERE mail = 'ANN'"))
            .containsExactly("t");
      }
      assertThat(target.query("SELECT FROM pg_indexes WHERE indexname = 'anns'")).hasSize(2);
      for (Pipeline pipeline : List.of(first, second)) {
        Commands.expect(0, "verify", pipeline.source().uri(), target.uri());
      }
    }
  }

  @Test
  void citextInAnotherSourcesSchemaStopsTheSinkUntilItIsMoved() {
    TestDatabase target = Servers.targets().createDatabase();
    try (Pipeline first = into(target);
        Pipeline second = into(target)) {
      first.source().execute("CREATE SCHEMA a; SET search_path = a; " + PEOPLE);
      first.start().awaitRows("SELECT count(*) FROM a.people", List.of("1"));
      second.source().execute(PEOPLE);
      String remedy = "ALTER EXTENSION citext SET SCHEMA public";
      assertThat(second.start().awaitFailure(second.sinkName())).contains(first.topic(), remedy);

      target.execute(remedy);
      for (Pipeline pipeline : List.of(first, second)) {
        pipeline.connect().stop(pipeline.sinkName());
        pipeline.connect().resume(pipeline.sinkName());
        pipeline.awaitRecovery(pipeline.sinkName());
      }
      first.source().execute("ALTER TABLE a.people ADD nick a.citext DEFAULT 'Annie'");
      first.awaitRows("SELECT mail FROM a.people WHERE nick = 'ANNIE'", List.of("Ann"));
      second.awaitRows("SELECT mail FROM people WHERE mail = 'ANN'", List.of("Ann"));
    }
  }

  private static Pipeline into(TestDatabase target) {
    return Pipeline.postgres(Servers.worker(), Servers.sources().createDatabase(), target);
  }
}
