package io.tailrace.testing.benchmark;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Inserts into tables of the source in turn, at a steady rate, and times each transaction until a
 * reader of the target sees it.
 */
final class Latency {
  private static final long NANOS_PER_POLL = 1_000_000;

  private final Lane lane;
  private final Load load;
  private final List<String> tables;
  private final long[] committed;
  private final long[] seen;

  /**
   * The transactions to commit. Each table's ids count up from 1.
   *
   * @param serial the ids come from the tables' sequences
   */
  record Load(int perSecond, int rows, boolean serial) {}

  private Latency(Lane lane, List<String> tables, Load load, Duration duration) {
    this.lane = lane;
    this.load = load;
    this.tables = tables;
    this.committed = new long[(int) (duration.toSeconds() * load.perSecond())];
    this.seen = new long[committed.length];
  }

  /** The sorted latencies in milliseconds, without the first fifth of the run. */
  static double[] measure(Lane lane, List<String> tables, Load load, Duration duration)
      throws SQLException {
    Latency run = new Latency(lane, tables, load, duration);
    CompletableFuture<Void> writer = CompletableFuture.runAsync(run::write);
    run.read(System.nanoTime() + duration.plusMinutes(2).toNanos());
    writer.join();
    return IntStream.range(run.seen.length / 5, run.seen.length)
        .mapToDouble(i -> Math.max(0, run.seen[i] - run.committed[i]) / 1e6)
        .sorted()
        .toArray();
  }

  private void write() {
    String insert =
        "INSERT INTO %s "
            + (load.serial() ? "(note) SELECT" : "SELECT i,")
            + " md5(i::text) FROM generate_series(?, ?) i";
    double nanosApart = 1e9 / load.perSecond();
    try (Connection connection = lane.source().connect()) {
      long start = System.nanoTime();
      for (int i = 0; i < committed.length; i++) {
        LockSupport.parkNanos(start + (long) (i * nanosApart) - System.nanoTime());
        int highest = i / tables.size() * load.rows();
        Queries.execute(connection, insert.formatted(table(i)), highest + 1, highest + load.rows());
        committed[i] = System.nanoTime();
      }
      double late = (System.nanoTime() - start) / (committed.length * nanosApart);
      if (late > 1.05) {
        System.err.printf(
            "  the source took only %.0f changes a second%n",
            load.perSecond() * load.rows() / late);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Transactions arrive in order, so the table of the next one tells of all before its latest. */
  private void read(long deadline) throws SQLException {
    try (Connection connection = lane.target().connect()) {
      // Or the plan for the empty table would be kept.
      Queries.execute(connection, "SET enable_seqscan = off");
      for (int next = 0; next < seen.length; ) {
        String highest = Queries.texts(connection, "SELECT max(id) FROM " + table(next)).get(0);
        long now = System.nanoTime();
        long latest =
            (Long.parseLong(highest) / load.rows() - 1) * tables.size() + next % tables.size();
        if (latest < next) {
          LockSupport.parkNanos(NANOS_PER_POLL);
        }
        for (; next <= latest; next++) {
          seen[next] = now;
        }
        if (now - deadline > 0) {
          lane.engine().requireHealthy();
          throw new AssertionError("Transaction " + next + " never arrived");
        }
      }
    }
  }

  private String table(int transaction) {
    return tables.get(transaction % tables.size());
  }
}
