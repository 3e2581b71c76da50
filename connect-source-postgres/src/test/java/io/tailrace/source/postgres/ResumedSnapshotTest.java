package io.tailrace.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tailrace.core.runtime.ReservedPorts;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test finds a copy under way, and either slow or paused. */
class ResumedSnapshotTest {
  private static final int ROWS = 8000;

  /**
   * Larger than a task reads ahead, also once compressed. The last rows have a value out of line.
   */
  private static final String TABLE =
      """
      CREATE TYPE mood AS ENUM ('calm'); CREATE TYPE spare AS ENUM ();
      CREATE TABLE t (a text, b int, mood mood, spare spare, filler text, wide text, PRIMARY KEY (b, a));
      ALTER TABLE t ALTER wide SET STORAGE EXTERNAL;
      INSERT INTO t SELECT 'k', n, 'calm', NULL, (SELECT string_agg(md5(n || '.' || i), '') FROM generate_series(1, 50) i),
        CASE WHEN n > 7990 THEN repeat('w', 5000) END FROM generate_series(1, 8000) n
      """;

  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void itGoesOnThroughARestartOfTheDatabaseAndOneOfTheTask(boolean triggers, @TempDir Path folder)
      throws IOException {
    try (ReservedPorts ports = ReservedPorts.start(1, reserved -> reserved)) {
      TestServer server = TestServer.start(folder, ports.get(0), Map.of());
      TestDatabase own = server.createDatabase();
      try (Capture capture = begin(own, triggers)) {
        server.close();
        server = TestServer.start(folder, ports.get(0), Map.of());
        own.execute("DELETE FROM t WHERE b = 1");
        capture.until(
            "the stream is back",
            () -> capture.story().stream().anyMatch(it -> it.startsWith("delete t k|1|")));
        assertThat(capture.begun()).containsOnlyOnce("t");
        assertThat(capture.copies()).doesNotContain("t");
        List<String> rows = new ArrayList<>(keys(capture));

        capture.set("copy.max.bytes.per.second=0").start().await("copy t");

        assertThat(capture.begun()).doesNotContain("t");
        rows.addAll(keys(capture));
        assertThat(rows).hasSize(ROWS).doesNotHaveDuplicates();
      } finally {
        server.close();
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          true  | VACUUM FULL t
          false | ALTER TYPE mood RENAME VALUE 'calm' TO 'still'
          """)
  void itStartsOverAfterAChangeWhileTheTaskWasAway(boolean triggers, String command) {
    try (Capture capture = begin(database, triggers)) {
      capture.close();
      database.execute(command);

      capture.set("copy.max.bytes.per.second=0").start().await("copy t");

      assertThat(capture.begun()).containsExactly("t");
      assertThat(Set.copyOf(keys(capture))).hasSize(ROWS);
    }
  }

  @Test
  void aTypeThatItsStagingTableHasIsRememberedThroughARestart() {
    try (Capture capture = begin(database, true)) {
      database.execute("ALTER TABLE t DROP spare", "DELETE FROM t WHERE b = 1");
      capture.until(
          "described", () -> capture.story().stream().anyMatch(it -> it.startsWith("delete")));
      capture.start().until("resumed", () -> !keys(capture).isEmpty());
      assertThat(capture.begun()).isEmpty();

      database.execute("DROP TYPE spare");

      capture.until("begun again", () -> capture.begun().contains("t"));
    }
  }

  @Test
  void anUpdateThatLeavesAValueUnsentIsCompleted() {
    try (Capture capture = begin(database, true)) {
      database.execute("UPDATE t SET a = 'moved', filler = '' WHERE b = 8000");

      capture.await("reread t moved|8000|calm|\\N||" + "w".repeat(5000));
    }
  }

  @Test
  void aPausedCopyHoldsNothingOnTheSource() {
    database.execute(TABLE);
    try (Capture capture = new Capture(database, "copy.threads=1")) {
      capture.start().until("begun", () -> !keys(capture).isEmpty());

      database.execute("SET lock_timeout = '60s'", "CREATE INDEX CONCURRENTLY ON t (mood)");
      await()
          .until(
              () ->
                  database
                      .query(
                          """
                          SELECT FROM pg_stat_activity WHERE datname = current_database()
                             AND application_name LIKE 'tailrace copy%' AND state <> 'idle'
                          UNION ALL SELECT FROM pg_replication_slots WHERE database = current_database() AND temporary
                          """)
                      .isEmpty());
      assertThat(keys(capture)).hasSizeLessThan(ROWS);
      assertThat(capture.await("copy t").begun()).containsExactly("t");
    }
  }

  private static Capture begin(TestDatabase on, boolean triggers) {
    String role = Capture.replicator(on);
    on.execute("SET ROLE " + role, TABLE);
    Capture capture = new Capture(on, "copy.max.bytes.per.second=200000");
    capture.set("connection.user=" + (triggers ? TestDatabase.USER : role));
    return capture.start().until("a chunk is stored", capture::hasStoredChunk);
  }

  /** Those of the rows that have been copied. */
  private static List<String> keys(Capture capture) {
    return capture.story().stream()
        .filter(line -> line.startsWith("row t "))
        .map(line -> line.split("\\|", 3)[1])
        .toList();
  }
}
