package io.tailrace.testing.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A change of the selection copies what it adds, and nothing else. */
class SelectionIT {
  @Test
  void aNewlySelectedTableIsCopiedWhileTheOthersFlowAndAreNotCopiedAgain() throws SQLException {
    try (Pipeline pipeline = Pipeline.postgres()) {
      TestDatabase source = pipeline.source();
      source.execute(
          "CREATE TABLE a (id int PRIMARY KEY, secret text); INSERT INTO a VALUES (1, 's')",
          "CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (1)");
      pipeline
          .sourceSetting("tables.include", "public.a")
          .sourceSetting("columns.exclude", "*.*.secret");
      pipeline.start().awaitRows("SELECT * FROM a", List.of("1"));
      assertThat(pipeline.target().queryOne("SELECT to_regclass('b')")).isEqualTo("null");
      String firstCopy = pipeline.target().queryOne("SELECT xmin FROM a");

      try (Connection open = source.connect();
          Statement statement = open.createStatement()) {
        pipeline.haltSource();
        source.execute("INSERT INTO b VALUES (2)");
        // A snapshot waits for every open transaction, so this one holds the copy of b up.
        statement.execute("BEGIN; SELECT pg_current_xact_id()");
        pipeline.sourceSetting("tables.include", "public.a, public.b").startSource();
        pipeline.resumeSource();
        pipeline.awaitAsserted(
            () ->
                assertThat(
                        source.query(
                            "SELECT FROM pg_replication_slots WHERE temporary AND database = current_database()"))
                    .isNotEmpty());
        source.execute("INSERT INTO a VALUES (2, 's')", "INSERT INTO b VALUES (3)");

        pipeline.awaitRows("SELECT * FROM a ORDER BY id", List.of("1", "2"));
        assertThat(pipeline.target().queryOne("SELECT to_regclass('b')")).isEqualTo("null");
        statement.execute("COMMIT");
      }

      pipeline.awaitRows("SELECT * FROM b ORDER BY id", List.of("1", "2", "3"));
      assertThat(pipeline.target().queryOne("SELECT xmin FROM a WHERE id = 1"))
          .isEqualTo(firstCopy);
    }
  }
}
