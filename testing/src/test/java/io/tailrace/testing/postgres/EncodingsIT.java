package io.tailrace.testing.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.PostgresSourceTask;
import io.tailrace.testing.ddl.DirectMirror;
import io.tailrace.testing.harness.Servers;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sources that are not UTF-8. In the SQL here, {@code @} stands for bytes that UTF-8 lacks. */
class EncodingsIT {
  private static final String AT_FIRST =
      """
      CREATE TABLE parted (id int PRIMARY KEY, v text) PARTITION BY LIST (id);
      CREATE TABLE copied PARTITION OF parted DEFAULT; CREATE TABLE sibling PARTITION OF parted FOR VALUES IN (3);
      INSERT INTO parted VALUES (1, '#'), (2, 'a@'), (3, '#');
      CREATE TABLE refers (id int PRIMARY KEY REFERENCES parted); INSERT INTO refers VALUES (2);
      CREATE TABLE streamed (id int, k text, v text, PRIMARY KEY (id, k)); CREATE TABLE keyless (v text);
      CREATE TABLE "named@" (id serial); INSERT INTO "named@" DEFAULT VALUES;
      CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE labelled (id int PRIMARY KEY, mood mood);
      CREATE TABLE defaulted (id int PRIMARY KEY); INSERT INTO defaulted VALUES (1);
      CREATE TABLE "other@" ("v@" text DEFAULT '@'); INSERT INTO "other@" DEFAULT VALUES;
      CREATE TABLE fine (id int PRIMARY KEY, "v#" text, d text DEFAULT '@', "secret@" text DEFAULT '@');
      COMMENT ON TABLE fine IS '@'; COMMENT ON TYPE mood IS '@'; CREATE INDEX "index@" ON fine (d);
      CREATE FUNCTION body() RETURNS text LANGUAGE sql AS $$SELECT '@'$$;
      INSERT INTO fine VALUES (1, '#', '#')
      """;

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "SQL_ASCII, E9, é😀\uFFFD, true",
    "WIN1252, 81, é€, true",
    "EUC_JP, A9A1, 日ｱ丂, false"
  })
  void bytesThatUtf8LacksBreakOnlyTheirTable(
      String encoding, String hex, String text, boolean triggers) {
    try (DirectMirror mirror = new DirectMirror(database(encoding))) {
      String shown = hex.replaceAll("..", "\\\\x$0");
      execute(mirror.source, hex, AT_FIRST.replace("#", text));
      if (!triggers) {
        String role = Servers.uniqueName("plain");
        mirror.source.execute("CREATE ROLE " + role + " LOGIN REPLICATION IN ROLE postgres");
        mirror.sourceSetting("connection.user", role);
      }
      mirror
          .sourceSetting("tables.exclude", "*.other*")
          .sourceSetting("columns.exclude", "*.fine.secret*");
      mirror.sinkSetting("ddl.mode", "all").sinkSetting("fault.timeout.ms", "600000").start();
      assertThat(mirror.awaitBroken("public.copied", "public.named" + shown))
          .satisfiesExactly(
              cause ->
                  assertThat(cause).contains("column v of public.copied", "(id)=(2)", "resync"),
              cause -> assertThat(cause).contains("named" + shown, "Rename"));
      mirror.awaitRows("SELECT count(*) FROM tailrace.table_status WHERE state = 'live'", "8");
      mirror.awaitRows(
          "SELECT kind, name FROM tailrace.left_out WHERE reason ~ 'UTF-8' ORDER BY 1, 2",
          "comment|public.fine",
          "comment|public.mood",
          "default|public.fine.d",
          "function|public.body",
          "index|public.fine.index" + shown);

      execute(mirror.source, hex, "ALTER TYPE mood ADD VALUE 'new'");
      execute(
          mirror.source,
          hex,
          """
          SELECT pg_logical_emit_message(true, '@', '@'), pg_logical_emit_message(false, '@', '@');
          INSERT INTO streamed VALUES (1, 'a', '#'), (2, '#', '@'); INSERT INTO keyless VALUES ('@');
          INSERT INTO "other@" DEFAULT VALUES; INSERT INTO labelled VALUES (1, 'new');
          INSERT INTO fine VALUES (2, '#', '#')
          """
              .replace("#", text));
      mirror.awaitRows("TABLE labelled", "1|new");
      execute(
          mirror.source,
          hex,
          "ALTER TYPE mood RENAME VALUE 'new' TO '@'; ALTER TABLE defaulted ADD v text DEFAULT '@'");
      assertThat(
              mirror.awaitBroken(
                  "public.copied",
                  "public.defaulted",
                  "public.keyless",
                  "public.labelled",
                  "public.named" + shown,
                  "public.streamed"))
          .anyMatch(
              cause ->
                  cause.contains("column v of public.streamed")
                      && cause.contains("(id, k)=(2, " + text + ")"))
          .anyMatch(cause -> cause.contains("the type public.mood"));
      mirror.awaitRows(
          "SELECT * FROM fine ORDER BY id", "1|" + text + '|' + text, "2|" + text + '|' + text);
      Remedies.awaitSlot(mirror);

      // The resync meets these changes, and the old rows in them, before its copies.
      mirror.stopSource();
      execute(
          mirror.source,
          hex,
          """
          UPDATE copied SET v = 'b' WHERE id = 2; DELETE FROM streamed WHERE id = 2; UPDATE keyless SET v = 'c';
          ALTER TABLE "named@" RENAME TO named; ALTER SEQUENCE "named@_id_seq" RENAME TO named_id_seq;
          ALTER TYPE mood RENAME VALUE '@' TO 'newer';
          UPDATE defaulted SET v = 'd'; ALTER TABLE defaulted ALTER v DROP DEFAULT;
          DROP TABLE "other@"; DROP INDEX "index@"; ALTER TABLE fine DROP "secret@", ALTER d DROP DEFAULT
          """);
      mirror.resync(triggers ? "public.copied" : "");
      Remedies.awaitMended(mirror);
      assertThat(mirror.target.query("SELECT v FROM copied WHERE id = 1")).containsExactly(text);
    }
  }

  @Test
  void aNameThatOutgrowsItsTypeInUtf8BreaksItsTableInsteadOfBeingCut() {
    try (DirectMirror mirror = new DirectMirror(database("LATIN1"))) {
      mirror.source.execute(
          """
          CREATE TABLE copied (n name); INSERT INTO copied VALUES (repeat('é', 63));
          CREATE TABLE streamed (n name[]); INSERT INTO streamed VALUES (ARRAY[repeat('é', 31), 'NULL', NULL, ''])""");
      mirror
          .start()
          .awaitRows("SELECT length(n[1]), n[2:] FROM streamed", "31|{\"NULL\",NULL,\"\"}");
      mirror.source.execute("INSERT INTO streamed VALUES (ARRAY[repeat('é', 32)])");
      assertThat(mirror.awaitBroken("public.copied", "public.streamed"))
          .allSatisfy(cause -> assertThat(cause).contains("column n", "Make the column text"));

      mirror.source.execute(
          "ALTER TABLE copied ALTER n TYPE text; ALTER TABLE streamed ALTER n TYPE text[]");
      mirror.resync("public.*");
      Remedies.awaitMended(mirror);
    }
  }

  @Test
  void underAPublicationNameThatIsNotAsciiSuchAByteLosesThePosition() {
    try (DirectMirror mirror = new DirectMirror(database("SQL_ASCII"))) {
      mirror.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v text)",
          "CREATE PUBLICATION \"café\" FOR TABLE t, marks.mark");
      mirror.sourceSetting("publication.name", "café").start().awaitEqual();

      execute(mirror.source, "E9", "INSERT INTO t VALUES (1, '@')");
      assertThat(mirror.awaitFailure()).contains("0xe9", "`tailrace resync` for all tables");
      mirror.resync("");
      assertThat(mirror.awaitBroken("public.t").get(0)).contains("column v", "(id)=(1)");

      // The old value is not sent, so the server has nothing to convert.
      mirror.source.execute("UPDATE t SET v = 'é'");
      mirror.resync("public.t");
      Remedies.awaitMended(mirror);
    }
  }

  @Test
  void inDebeziumsFormatTheTaskStopsAndAResyncGetsPastTheRow() {
    try (TestDatabase source = database("SQL_ASCII")) {
      source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v text); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 'a'), (2, 'b')");
      Map<String, String> settings = new HashMap<>(source.connectionConfig());
      settings.put("output.format", "debezium");
      Downstream downstream = new Downstream();
      SourceOffset stored;
      try (LocalTask task = new LocalTask(new PostgresSourceTask(), settings, null)) {
        task.onRecord(downstream);
        stored = task.pollUntilCopied(1);
        execute(source, "E9", "UPDATE t SET v = '@' WHERE id = 2");
        assertThatThrownBy(() -> task.pollUntil(() -> false))
            .hasMessageContainingAll("column v of public.t", "(id)=(2)", "delete the row");
      }
      source.execute("DELETE FROM t WHERE id = 2; UPDATE t SET v = 'c'");
      settings.putAll(Map.of("resync.id", "1", "resync.tables", "public.t"));
      try (LocalTask task = new LocalTask(new PostgresSourceTask(), settings, stored)) {
        downstream.await(task, "t", "1|c");
      }
    }
  }

  private static TestDatabase database(String encoding) {
    String name = Servers.uniqueName(encoding.toLowerCase(Locale.ROOT));
    Servers.sources()
        .database("postgres")
        .execute(
            "CREATE DATABASE %s TEMPLATE template0 LOCALE 'C' ENCODING %s"
                .formatted(name, encoding));
    return Servers.sources().database(name);
  }

  private static void execute(TestDatabase source, String hex, String commands) {
    source.execute(
        "DO "
            + Quote.literal(
                "BEGIN EXECUTE replace(%s, '@', convert_from('\\x%s', getdatabaseencoding())); END"
                    .formatted(Quote.literal(commands), hex)));
  }
}
