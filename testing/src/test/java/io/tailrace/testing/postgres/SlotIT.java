package io.tailrace.testing.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The slot advances when it may, never sooner, and is in nobody's way. */
class SlotIT {
  private static final String SLOT = " FROM pg_replication_slots WHERE slot_name = ?";

  @Test
  void itAdvancesWhenOnlyOtherTablesAndDatabasesAreWritten() {
    try (Pipeline pipeline =
            started(Pipeline.postgres().sourceSetting("tables.include", "public.t"));
        TestDatabase other = Servers.sources().createDatabase()) {
      for (TestDatabase written : List.of(pipeline.source(), other)) {
        written.execute("CREATE TABLE elsewhere AS SELECT generate_series(1, 1000)");
        String head = written.queryOne("SELECT pg_current_wal_lsn()");

        pipeline.await("the slot passes " + head, () -> hasPassed(pipeline, head));
      }
    }
  }

  @Test
  void whileTheTaskIsPausedItStaysConnectedAndHoldsWhatKafkaLacks() {
    try (Pipeline pipeline = started(Pipeline.postgres())) {
      String holder = ofSlot(pipeline, "active_pid");
      Connectors.pause(pipeline.connect(), pipeline.sourceName());
      pipeline.await(
          "the task is paused",
          () ->
              pipeline
                  .connect()
                  .status(pipeline.sourceName())
                  .orElseThrow()
                  .tasks()
                  .get(0)
                  .state()
                  .equals("PAUSED"));
      // More than the task buffers, so that it stops reading.
      pipeline
          .source()
          .execute("INSERT INTO t SELECT i, repeat('x', 500) FROM generate_series(2, 40000) i");
      String head = pipeline.source().queryOne("SELECT pg_current_wal_lsn()");
      String later = pipeline.source().queryOne("SELECT now() + interval '2 s'");

      pipeline.await(
          "the server still hears from the source",
          () ->
              !pipeline
                  .source()
                  .query(
                      "SELECT FROM pg_stat_replication WHERE pid = ?::int AND reply_time > ?::timestamptz",
                      holder,
                      later)
                  .isEmpty());
      assertThat(hasPassed(pipeline, head)).isFalse();

      pipeline.resumeSource();
      pipeline.awaitEqual();
      pipeline.await("the slot passes " + head, () -> hasPassed(pipeline, head));
      assertThat(ofSlot(pipeline, "active_pid")).isEqualTo(holder);
    }
  }

  @Test
  void itIsNeverASynchronousStandbyAndAFastShutdownDoesNotWaitForIt() throws IOException {
    // Sessions that do not ask for a standby's answer commit as usual.
    Map<String, String> anyStandby =
        Map.of("synchronous_standby_names", "*", "synchronous_commit", "local");
    try (TestServer server = TestServer.start(anyStandby);
        Pipeline pipeline = Pipeline.from(withSource(server.database("postgres")))) {
      TestDatabase source = server.database("postgres");
      source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      pipeline.start().awaitEqual(source);
      pipeline.awaitAsserted(
          () ->
              assertThat(source.query("SELECT sync_state FROM pg_stat_replication"))
                  .containsExactly("async"));
      // From here on no offset is stored, so the slot stays behind the end of the WAL.
      Connectors.pause(pipeline.connect(), pipeline.sourceName());
      source.execute("INSERT INTO t VALUES (2)");
      String pid = source.queryOne("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)");
      Path lock = Path.of(source.queryOne("SHOW data_directory"), "postmaster.pid");

      Servers.signal(ProcessHandle.of(Long.parseLong(pid)).orElseThrow(), "INT");

      Pipeline.patiently().alias("the server has shut down").until(() -> Files.notExists(lock));
    }
  }

  private static Map<String, String> withSource(TestDatabase source) {
    Map<String, String> config = new HashMap<>(source.connectionConfig());
    config.put("connector.class", Pipeline.POSTGRES_SOURCE);
    return config;
  }

  private static Pipeline started(Pipeline pipeline) {
    pipeline
        .source()
        .execute("CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1)");
    pipeline.start().awaitEqual();
    return pipeline;
  }

  private static boolean hasPassed(Pipeline pipeline, String position) {
    return ofSlot(pipeline, "confirmed_flush_lsn >= '" + position + "'").equals("t");
  }

  private static String ofSlot(Pipeline pipeline, String expression) {
    return pipeline
        .source()
        .queryOne("SELECT " + expression + SLOT, "tailrace_" + pipeline.topic());
  }
}
