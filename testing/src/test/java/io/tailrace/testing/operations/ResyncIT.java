package io.tailrace.testing.operations;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.Pipeline;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** {@code tailrace resync} exits 0 if the pipeline is mended, and else says what is in the way. */
class ResyncIT {
  private static final String TABLE =
      "CREATE TABLE %1$s (id int PRIMARY KEY, n int); INSERT INTO %1$s VALUES (1, 0), (2, 0)";

  @AutoClose private final Pipeline pipeline = Pipeline.postgres();
  private final TestDatabase source = pipeline.source();
  private final TestDatabase target = pipeline.target();

  @Test
  void mendsWhatWasDoneToTheTarget() throws SQLException {
    Stream.of("a", "b", "c").map(TABLE::formatted).forEach(source::execute);
    pipeline.sinkSetting("fault.timeout.ms", "1000").startSource();

    aLogWithoutASink();
    aDeletedRow();
    severalAtOnce();
    withoutTheCommand();
    // From here on, a broken table is not to fail the task.
    pipeline.sinkSetting("fault.timeout.ms", "600000").startSink();
    droppedTables();
    whatVerifyFinds();
    aTableThatBreaksAgain();
    aSinkThatDoesNotGetThere();
  }

  private void aLogWithoutASink() {
    assertThat(Commands.resync(2, pipeline)).contains("No sink of this cluster reads", "--sinks");
    pipeline.startSink();
    pipeline.awaitEqual();
  }

  private void aDeletedRow() {
    loseARowOf("a");
    pipeline.awaitFailure(pipeline.sinkName());

    assertThat(Commands.resync(2, pipeline, "public.b"))
        .containsSubsequence("Restarted", "has failed again", "public.a")
        .doesNotContain("The copy has begun");
    assertThat(Commands.resync(0, pipeline, "--sinks=" + pipeline.worker().url(), "public.a"))
        .contains("Restarted " + pipeline.sinkName());
    pipeline.awaitEqual();
  }

  private void droppedTables() {
    target.execute("DROP TABLE b, c");
    source.execute("UPDATE b SET n = n + 1");

    assertThat(Commands.expect(1, "status", "--connect", pipeline.worker().url().toString()))
        .containsPattern("public.b +broken")
        .containsPattern("! public.c is broken: .* dropped");
    assertThat(Commands.expect(1, "verify", "--wait=600", source.uri(), target.uri()))
        .containsSubsequence(
            "public.b: different\n  it is broken", "Mend the cause", "resync': public.b, public.c");
    assertThat(Commands.resync(0, pipeline, "public.b"))
        .containsSubsequence("were not named", "public.c is broken", "The copy has begun")
        .doesNotContain("public.b is broken");
    Commands.resync(0, pipeline, "public.c");
    pipeline.awaitEqual();
  }

  private void severalAtOnce() {
    pipeline.connect().stop(pipeline.sinkName());
    target.execute("DROP TABLE c");
    loseARowOf("a");
    loseARowOf("b");
    source.execute("DELETE FROM c WHERE id = 2");
    assertThat(Commands.resync(2, pipeline, "public.c")).contains("is stopped", "resume it");

    pipeline.connect().resume(pipeline.sinkName());
    pipeline.awaitFailure(pipeline.sinkName());
    Commands.resync(0, pipeline);
    pipeline.awaitEqual();
  }

  private void withoutTheCommand() {
    loseARowOf("b");
    pipeline.awaitFailure(pipeline.sinkName());

    pipeline
        .sourceSetting("resync.id", "typed")
        .sourceSetting("resync.tables", "public.b")
        .startSource();
    Pipeline.patiently()
        .until(
            () ->
                pipeline
                    .connect()
                    .offsets(pipeline.sourceName())
                    .findPath("note.resync")
                    .asText()
                    .equals("typed"));
    Connectors.restart(pipeline.connect(), pipeline.sinkName());
    pipeline.awaitRecovery(pipeline.sinkName());
    pipeline.awaitEqual();
  }

  private void whatVerifyFinds() {
    target.execute("CREATE TABLE taken (id int PRIMARY KEY, n bigint, own text)");
    source.execute(
        TABLE.formatted("taken"),
        "CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id)",
        "CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); INSERT INTO p VALUES (1)");
    pipeline.awaitRows("SELECT count(*) FROM taken, p", List.of("2"));
    pipeline.awaitRows("SELECT FROM tailrace.table_status WHERE state <> 'live'", List.of());
    target.execute(
        "UPDATE a SET n = -1; ALTER TABLE b DROP n",
        "CREATE TABLE stray (); ALTER TABLE c INHERIT stray",
        "ALTER TABLE p DETACH PARTITION p1");

    assertThat(verify(1))
        .endsWith(
            """
            Different: 6 of 7 tables. To mend that, in this order:
              On the target, detach from the parents that only the target gives: public.c
              Drop on the target, or leave out with --tables: public.stray
              Drop the columns that only the target has: public.taken
              On the target, give the columns the source's types: public.taken
              On the target, attach to the parents that the source gives: public.p1
              Run 'tailrace resync': public.a, public.b, public.p1, public.taken
            """);
    target.execute(
        "ALTER TABLE c NO INHERIT stray",
        "ALTER TABLE taken DROP own, ALTER n TYPE int",
        "ALTER TABLE p ATTACH PARTITION p1 FOR VALUES IN (1)");
    Commands.resync(0, pipeline, "public.a", "public.b", "public.p1", "public.taken");
    pipeline.awaitRows(
        "SELECT count(*) FROM a, b WHERE least(a.n, b.n) >= 0 AND b.n IS NOT NULL", List.of("4"));
    verify(0, "--tables=public.a,public.b,public.c,public.p,public.taken");
    target.execute("DROP TABLE stray");
    verify(0);
  }

  private String verify(int status, String... options) {
    Stream<String> command = Stream.of("verify", "--wait=0", source.uri(), target.uri());
    return Commands.expect(
        status, Stream.concat(command, Stream.of(options)).toArray(String[]::new));
  }

  private void aTableThatBreaksAgain() {
    source.execute(
        "CREATE FUNCTION own(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1'",
        "CREATE TABLE odd (id int) PARTITION BY LIST (own(id))",
        "CREATE TABLE \"odd\033[2J\" PARTITION OF odd DEFAULT; INSERT INTO odd VALUES (1)");
    pipeline.awaitRows("SELECT broken_tables FROM tailrace.status", List.of("1"));

    assertThat(Commands.resync(1, pipeline, "public.odd"))
        .contains("public.odd [2J is broken: ", "drop or exclude it")
        .doesNotContain("\033", "The copy has begun");
    source.execute("DROP TABLE odd");
    pipeline.awaitRows("SELECT broken_tables FROM tailrace.status", List.of("0"));
  }

  private void aSinkThatDoesNotGetThere() throws SQLException {
    try (Connection reader = target.connect()) {
      Queries.execute(reader, "BEGIN; LOCK TABLE a");
      source.execute("UPDATE a SET n = n + 1");
      assertThat(Commands.resync(2, pipeline, "--wait=2", "public.b"))
          .contains("stands")
          .doesNotContain("The copy has begun");
    }
    pipeline.awaitEqual();
  }

  @Test
  void waitsForASinkOfChangeEvents() {
    source.execute(TABLE.formatted("a"));
    pipeline.sourceSetting("output.format", "debezium").startSource();
    assertThat(Commands.resync(0, pipeline)).contains("Other consumers are not watched");

    pipeline.sinkSetting("topics", pipeline.topic() + ".public.a").startSink();
    pipeline.awaitEqual();
    target.execute("DELETE FROM a; ALTER TABLE a ADD CONSTRAINT never CHECK (false)");
    assertThat(Commands.resync(2, pipeline)).contains("has failed again", "never");

    target.execute("ALTER TABLE a DROP CONSTRAINT never");
    Commands.resync(0, pipeline);
    Databases.assertEqual(source, target);
  }

  private void loseARowOf(String table) {
    target.execute("DELETE FROM " + table + " WHERE id = 1");
    source.execute("UPDATE " + table + " SET n = n + 1 WHERE id = 1");
  }
}
