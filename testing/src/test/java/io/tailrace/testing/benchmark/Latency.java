package io.tailrace.testing.benchmark;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Commits 2,000 changes a second, and times each transaction until a reader of the target sees it.
 */
final class Latency {
  private static final int ROWS = 4;
  private static final long NANOS_APART = 2_000_000;
  private static final long NANOS_PER_POLL = 1_000_000;

  private final Lane lane;
  private final long[] committed;
  private final long[] seen;

  private Latency(Lane lane, Duration duration) {
    this.lane = lane;
    this.committed = new long[(int) (duration.toNanos() / NANOS_APART)];
    this.seen = new long[committed.length];
  }

  /** The sorted latencies in milliseconds, without the first fifth of the run. */
  static double[] measure(Lane lane, Duration duration) throws SQLException {
    Latency run = new Latency(lane, duration);
    CompletableFuture<Void> writer = CompletableFuture.runAsync(run::write);
    run.read(System.nanoTime() + duration.plusMinutes(2).toNanos());
    writer.join();
    return IntStream.range(run.seen.length / 5, run.seen.length)
        .mapToDouble(i -> Math.max(0, run.seen[i] - run.committed[i]) / 1e6)
        .sorted()
        .toArray();
  }

  private void write() {
    String sql =
        "INSERT INTO ticks SELECT ? + i, md5(i::text) FROM generate_series(1, " + ROWS + ") i";
    try (Connection connection = lane.source().connect();
        PreparedStatement insert = connection.prepareStatement(sql)) {
      long start = System.nanoTime();
      for (int i = 0; i < committed.length; i++) {
        LockSupport.parkNanos(start + i * NANOS_APART - System.nanoTime());
        insert.setInt(1, i * ROWS);
        insert.execute();
        committed[i] = System.nanoTime();
      }
      double late = (double) (System.nanoTime() - start) / (committed.length * NANOS_APART);
      if (late > 1.05) {
        System.err.printf("  the source took only %.0f changes a second%n", 2000 / late);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private void read(long deadline) throws SQLException {
    try (Connection connection = lane.target().connect();
        PreparedStatement highest = connection.prepareStatement("SELECT max(id) FROM ticks")) {
      // Or the plan for the empty table would be kept.
      Queries.execute(connection, "SET enable_seqscan = off");
      for (int next = 0; next < seen.length; LockSupport.parkNanos(NANOS_PER_POLL)) {
        try (ResultSet result = highest.executeQuery()) {
          result.next();
          long now = System.nanoTime();
          for (long visible = result.getLong(1) / ROWS; next < visible; next++) {
            seen[next] = now;
          }
          if (now - deadline > 0) {
            lane.engine().requireHealthy();
            throw new AssertionError("Transaction " + next + " never arrived");
          }
        }
      }
    }
  }
}
