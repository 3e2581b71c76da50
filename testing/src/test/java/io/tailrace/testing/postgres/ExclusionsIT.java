package io.tailrace.testing.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the user has excluded never reaches Kafka. Every such value here holds "hush". */
class ExclusionsIT {
  private static final String TABLES =
      """
      CREATE TABLE u (id int PRIMARY KEY, pw text); INSERT INTO u VALUES (1, 'hush');
      CREATE TABLE heir () INHERITS (u); INSERT INTO heir VALUES (0, 'hush');
      CREATE TABLE p (id int PRIMARY KEY, pw text) PARTITION BY LIST (id);
      CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); INSERT INTO p VALUES (1, 'hush');
      CREATE TABLE vault (id int PRIMARY KEY, v text) PARTITION BY LIST (id);
      CREATE TABLE vault1 PARTITION OF vault DEFAULT; INSERT INTO vault VALUES (1, 'hush');
      CREATE TABLE marks (id serial PRIMARY KEY)
      """;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anExclusionFollowsItsObject(boolean eventTriggers) {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase source = pipeline.source();
      source.execute(TABLES);
      if (!eventTriggers) {
        pipeline.withoutEventTriggers();
      }
      pipeline
          .sourceSetting("columns.exclude", "public.u.pw, public.p.pw")
          .sourceSetting("tables.exclude", "public.vault")
          .start();
      awaitQuiet(pipeline, "SELECT * FROM u ORDER BY 1", "0", "1");

      source.execute(
          "ALTER TABLE u RENAME pw TO secret; INSERT INTO u VALUES (2, 'hush')",
          "ALTER TABLE u ADD pw text DEFAULT 'hush'; INSERT INTO u VALUES (3, 'hush')",
          "ALTER TABLE p RENAME pw TO secret",
          "CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); INSERT INTO p VALUES (2, 'hush')",
          "ALTER TABLE vault RENAME TO safe; INSERT INTO safe VALUES (2, 'hush')",
          "CREATE TABLE vault (v text); INSERT INTO vault VALUES ('hush')");
      awaitQuiet(
          pipeline,
          "SELECT * FROM p UNION ALL SELECT * FROM ONLY u ORDER BY 1",
          "1",
          "1",
          "2",
          "2",
          "3");

      pipeline.haltSource();
      source.execute(
          "CREATE SCHEMA moved; ALTER TABLE u SET SCHEMA moved; ALTER TABLE moved.u RENAME secret TO s",
          "INSERT INTO moved.u VALUES (4, 'hush', 'hush')",
          "ALTER TABLE p DETACH PARTITION p2; UPDATE p2 SET secret = 'hush!'",
          "ALTER TABLE safe DETACH PARTITION vault1; DROP TABLE vault, safe");
      pipeline.sourceSetting("resync.id", "1").startSource();
      pipeline.resumeSource();
      awaitQuiet(pipeline, "SELECT * FROM ONLY moved.u ORDER BY 1", "1", "2", "3", "4");
      pipeline.awaitRows("SELECT * FROM p2", List.of("2"));
      assertThat(pipeline.target().queryOne("SELECT to_regclass('vault1')")).isEqualTo("null");
      if (eventTriggers) {
        assertThat(Commands.expect(0, "verify", source.uri(), pipeline.target().uri()))
            .contains("Equal");
      }

      pipeline.sourceSetting("columns.exclude", "").sourceSetting("tables.exclude", "");
      pipeline.startSource();
      pipeline.awaitEqual();
    }
  }

  @Test
  void aColumnThatIsAddedAndRenamedWhileTheSourceIsDownStaysBehind() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      pipeline.source().execute(TABLES);
      pipeline.sourceSetting("columns.exclude", "*.*.pw");
      pipeline.sourceSetting("tables.exclude", "*.vault*").start();
      awaitQuiet(pipeline, "SELECT * FROM p", "1");

      pipeline.haltSource();
      pipeline
          .source()
          .execute(
              "CREATE TABLE n (id int PRIMARY KEY, pw text); INSERT INTO n VALUES (1, 'hush')",
              "CREATE TABLE vault2 AS SELECT 'hush' AS v; ALTER TABLE vault2 RENAME TO open",
              "ALTER TABLE n RENAME pw TO secret; INSERT INTO n VALUES (2, 'hush')");
      pipeline.resumeSource();

      awaitQuiet(pipeline, "SELECT * FROM n ORDER BY 1", "1", "2");
    }
  }

  @Test
  void anOldRowLacksAColumnUnderANameThatNoCatalogShowed() {
    try (Pipeline pipeline = Pipeline.postgres().withoutEventTriggers()) {
      TestDatabase source = pipeline.source();
      source.execute(
          "CREATE TABLE u (id int PRIMARY KEY, pw text, v text); ALTER TABLE u REPLICA IDENTITY FULL",
          "INSERT INTO u VALUES (1, 'hush', 'open')");
      pipeline.sourceSetting("output.format", "debezium");
      pipeline.sourceSetting("columns.exclude", "public.u.pw").startSource();
      String topic = pipeline.topic() + ".public.u";
      Pipeline.patiently().ignoreExceptions().until(() -> !Records.read(topic).isEmpty());

      pipeline.haltSource();
      source.execute(
          "ALTER TABLE u RENAME pw TO pw_old", "DELETE FROM u", "ALTER TABLE u DROP pw_old");
      pipeline.resumeSource();

      pipeline.await("the delete", () -> Records.read(topic).toString().contains("\"op\":\"d\""));
      assertThat(Records.read(topic).toString())
          .doesNotContain("hush")
          .contains("\"before\":{\"id\":1,\"v\":\"open\"}");
    }
  }

  @Test
  void aRuleThatKeepsNothingBackIsRefusedAtSubmission() {
    try (Pipeline pipeline = Pipeline.postgres()) {
      pipeline.source().execute(TABLES);
      Map.of(
              "columns.exclude", "public.u.pwd",
              "tables.exclude", "public.valut",
              "tables.include", "pubic.*",
              "column.mask.with.8.chars", "public.u.pw")
          .forEach(
              (key, value) -> {
                Map<String, String> config = new HashMap<>(pipeline.sourceConfig());
                config.put(key, value);
                assertThatThrownBy(() -> pipeline.connect().put(pipeline.sourceName(), config))
                    .hasMessageContaining(key);
              });
      assertThat(pipeline.connect().configs().keySet()).doesNotContain(pipeline.sourceName());

      pipeline.sourceSetting("columns.exclude", "*.*.pw, public.u.pin");
      pipeline.sourceSetting("tables.exclude", "public.vault");
      pipeline.sourceSetting("selection.optional", "public.u.pin").start();
      awaitQuiet(pipeline, "SELECT * FROM p", "1");
      pipeline.source().execute("ALTER TABLE u ADD pin text DEFAULT 'hush'");
      awaitQuiet(pipeline, "SELECT * FROM ONLY u", "1");
    }
  }

  /** Waits for the rows, and for all that came before, and finds no secret in the topic. */
  private static void awaitQuiet(Pipeline pipeline, String query, String... rows) {
    String mark = pipeline.source().queryOne("INSERT INTO marks DEFAULT VALUES RETURNING id");
    pipeline.awaitRows("SELECT max(id) FROM marks", List.of(mark));
    pipeline.awaitRows(query, List.of(rows));
    pipeline.awaitRows("SELECT copying_tables FROM tailrace.status", List.of("0"));
    assertThat(Records.text(pipeline.topic())).doesNotContain("hush");
  }
}
