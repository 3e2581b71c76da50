package io.tailrace.testing.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.local.ChildJvm;
import io.tailrace.cli.local.Worker;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.OwnServer;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Scale;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.NewPartitions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One table, written all the while, is copied through crashes on a small worker with no disk. Its
 * rows move, change their keys, and have values that updates leave unsent. At full size it takes 10
 * GB.
 */
class ResumedSnapshotIT {
  private static final Logger LOG = LoggerFactory.getLogger(ResumedSnapshotIT.class);
  private static final int ROWS = Scale.of(40_000, 9_400_000);

  /** The rows that have a value out of line: every so many. */
  private static final int TOASTED = 50;

  private static final Map<String, String> POSTGRES =
      Map.of("synchronous_commit", "off", "max_wal_size", "2GB");

  private final Random random = new Random(15);

  /** A crash of the source forgets its statistics. */
  private long readBeforeCrash;

  @Test
  void itGoesOnAfterEachCrashAndHoldsNothingOnTheSource(@TempDir Path folder) throws IOException {
    try (OwnServer source = new OwnServer(folder.resolve("source"), POSTGRES);
        OwnServer target = new OwnServer(folder.resolve("target"), POSTGRES);
        Worker worker =
            Servers.startWorker(
                Servers.WORKER
                    .with("offset.flush.interval.ms", "2000")
                    .withJvmOptions("-Xmx256m"));
        Pipeline pipeline =
            Pipeline.postgres(worker, source.createDatabase(), target.createDatabase())) {
      prepare(pipeline);
      long start = System.nanoTime();
      try (Client writer = new Client(pipeline.source(), this::write)) {
        pipeline.start();
        awaitPercent(pipeline, 5);
        holdsNothingWhilePaused(pipeline);
        awaitPercent(pipeline, 20);
        if (Scale.FULL) {
          kill(worker.process());
        } else {
          readBeforeCrash = rowsRead(pipeline.source());
          source.crash();
          source.start();
          awaitPercent(pipeline, 30);
          target.crash();
          target.start();
          kill(Servers.broker().process());
        }
        awaitPercent(pipeline, 40);
        kill(worker.process());
        slotAdvances(pipeline);
        awaitPercent(pipeline, 80);
        kill(worker.process());
        await(pipeline, () -> status(pipeline, "state").equals(List.of("live")));
        assertThat(writer.done()).isGreaterThan(100);
      }
      Positions.awaitSettled(pipeline);
      pipeline.haltSource();
      await(pipeline, () -> rowsRead(pipeline.source()) > 0.9 * ROWS);
      double times = (double) rowsRead(pipeline.source()) / ROWS;
      LOG.warn(
          "{} were copied in {} s, and read {} times",
          pipeline.source().queryOne("SELECT pg_size_pretty(pg_table_size('big'))"),
          (System.nanoTime() - start) / 1_000_000_000,
          times);
      assertThat(times).isLessThanOrEqualTo(1.3);
      assertThat(Commands.expect(0, "verify", pipeline.source().uri(), pipeline.target().uri()))
          .contains("Equal");
      assertThat(Files.readString(worker.process().log()))
          .doesNotContain("OutOfMemoryError", "starts afresh");
    }
  }

  private static void prepare(Pipeline pipeline) {
    pipeline
        .source()
        .execute(
            """
            CREATE TABLE big (id bigint PRIMARY KEY, n int NOT NULL, filler text, large text);
            ALTER TABLE big ALTER large SET STORAGE EXTERNAL;
            CREATE TABLE other (id int PRIMARY KEY)""",
            """
            INSERT INTO big SELECT i, 0, repeat(md5(i::text), 30), CASE WHEN i %% %d = 0 THEN repeat(md5(i::text), 100) END
            FROM generate_series(1, %d) i"""
                .formatted(TOASTED, ROWS));
    Servers.join(
        Servers.admin()
            .createPartitions(Map.of(pipeline.topic(), NewPartitions.increaseTo(4)))
            .all());
    pipeline
        .sourceSetting("tables.include", "public.big")
        .sourceSetting("copy.partitions", "4")
        .sourceSetting("spool.max.bytes", "0")
        // The two seconds that a kill repeats must be a small share of the table.
        .sourceSetting("copy.max.bytes.per.second", Scale.FULL ? "0" : "1600000");
  }

  /** Keys come and go between a row's own and its negative. Every statement finds rows by index. */
  private void write(Statement statement) throws SQLException {
    int id = 1 + random.nextInt(ROWS);
    int toasted = TOASTED * (1 + random.nextInt(ROWS / TOASTED));
    statement.execute(
        """
        UPDATE big SET n = n + 1, filler = filler || 'x' WHERE id IN (%1$d, %2$d, -%2$d);
        UPDATE big SET id = -id WHERE id IN (%3$d, -%3$d);
        DELETE FROM big WHERE id = %4$d;
        INSERT INTO big VALUES (%5$d, 0) ON CONFLICT DO NOTHING;
        SELECT pg_sleep(0.05)"""
            .formatted(
                id,
                toasted,
                TOASTED * (1 + random.nextInt(ROWS / TOASTED)),
                1 + random.nextInt(ROWS),
                ROWS + id));
  }

  /** The command waits for every older database snapshot, so it would time out. */
  private static void holdsNothingWhilePaused(Pipeline pipeline) {
    Connectors.pause(pipeline.connect(), pipeline.sourceName());
    await(
        pipeline,
        () ->
            pipeline.connect().status(pipeline.sourceName()).orElseThrow().tasks().stream()
                .allMatch(task -> task.state().equals("PAUSED")));
    pipeline
        .source()
        .execute("SET statement_timeout = '20s'", "CREATE INDEX CONCURRENTLY ON other (id)");
    assertThat(status(pipeline, "state")).containsExactly("copying");
    pipeline.resumeSource();
  }

  private static void slotAdvances(Pipeline pipeline) {
    String end = Positions.endOfWal(pipeline.source());
    await(pipeline, () -> Positions.isAcknowledged(pipeline.source(), end));
    assertThat(status(pipeline, "state")).containsExactly("copying");
  }

  /** Of the rows that the source has sent, since it may be far ahead of the target. */
  private static void awaitPercent(Pipeline pipeline, int percent) {
    String sent = "SELECT FROM tailrace.table_states WHERE copied_fraction >= " + percent / 100.0;
    await(pipeline, () -> !pipeline.target().query(sent).isEmpty());
  }

  private static List<String> status(Pipeline pipeline, String column) {
    return pipeline.target().query("SELECT " + column + " FROM tailrace.table_status");
  }

  private long rowsRead(TestDatabase source) {
    String read = "SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 'big'";
    return readBeforeCrash + Long.parseLong(source.queryOne(read));
  }

  private static void kill(ChildJvm process) {
    process.kill();
    Servers.revive(process);
  }

  /** A query may fail while the target has no schema yet, or a server is starting. */
  private static void await(Pipeline pipeline, Callable<Boolean> condition) {
    Pipeline.patiently()
        .pollInterval(Duration.ofMillis(100))
        .atMost(Scale.FULL ? Duration.ofHours(1) : Pipeline.PATIENCE)
        .failFast(pipeline::assertNoFailure)
        .ignoreException(IllegalStateException.class)
        .until(condition);
  }
}
