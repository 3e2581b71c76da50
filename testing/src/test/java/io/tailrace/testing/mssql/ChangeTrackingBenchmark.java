package io.tailrace.testing.mssql;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.testing.source.LocalTask;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/**
 * Compares the source task with a bare JDBC loop that reads the same rows from the same server, and
 * does nothing with them. Arguments: the number of rows, and of runs after the warm-up.
 */
public final class ChangeTrackingBenchmark {
  private static final String COLUMNS = "t.id, t.customer, t.amount, t.placed, t.note";
  private static final String COPY = "SELECT " + COLUMNS + " FROM orders AS t";
  private static final String WINDOW =
      "SELECT c.SYS_CHANGE_OPERATION, c.id, "
          + COLUMNS
          + " FROM CHANGETABLE(CHANGES orders, ?) AS c LEFT JOIN orders AS t ON t.id = c.id"
          + " ORDER BY c.SYS_CHANGE_VERSION";

  private final SourceDatabase source;
  private final int rows;

  private ChangeTrackingBenchmark(SourceDatabase source, int rows) {
    this.source = source;
    this.rows = rows;
  }

  public static void main(String[] args) throws Exception {
    int rows = args.length > 0 ? Integer.parseInt(args[0]) : 1_000_000;
    int runs = args.length > 1 ? Integer.parseInt(args[1]) : 5;
    try (SourceDatabase source = SourceDatabase.create()) {
      System.out.printf(
          "%,d rows from %s, median of %d runs%n",
          rows, source.isStandIn() ? "the stand-in" : "SQL Server", runs);
      new ChangeTrackingBenchmark(source, rows).run(runs);
    }
  }

  private void run(int runs) throws Exception {
    source.createTracked(
        "orders",
        "id bigint PRIMARY KEY, customer int, amount decimal(12,2), placed datetime2(6), note nvarchar(200)");
    source.execute(
        ("INSERT INTO orders (id, customer, amount, placed, note) SELECT value, value %% 1000, value * 1.25,"
                + " '2024-05-06 07:08:09.123456', REPLICATE(N'note ', 20) FROM GENERATE_SERIES(1, %s)")
            .formatted(rows));
    SourceOffset copied = connector(null);
    source.execute("UPDATE orders SET customer = customer + 1 WHERE id > 1");
    compare("copy", runs, () -> bare(COPY, List.of(), rows), () -> connector(null));
    compare(
        "window",
        runs,
        () -> bare(WINDOW, List.of(copied.position().major()), rows - 1),
        () -> connector(copied));
  }

  private void compare(String workload, int runs, Callable<?> bare, Callable<?> connector)
      throws Exception {
    rate(bare);
    rate(connector);
    double[] loop = new double[runs];
    double[] task = new double[runs];
    for (int i = 0; i < runs; i++) {
      loop[i] = rate(bare);
      task[i] = rate(connector);
    }
    Arrays.sort(loop);
    Arrays.sort(task);
    System.out.printf(
        "%-7s JDBC loop %,9.0f rows/s   connector %,9.0f rows/s   ratio %.2f%n",
        workload, loop[runs / 2], task[runs / 2], task[runs / 2] / loop[runs / 2]);
  }

  private double rate(Callable<?> reader) throws Exception {
    long start = System.nanoTime();
    reader.call();
    return rows * 1e9 / (System.nanoTime() - start);
  }

  private long bare(String sql, List<Long> parameters, long expected) throws SQLException {
    long count = 0;
    try (Connection connection = source.connect();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.size(); i++) {
        statement.setLong(i + 1, parameters.get(i));
      }
      ResultSet result = statement.executeQuery();
      for (int columns = result.getMetaData().getColumnCount(); result.next(); count++) {
        for (int i = 1; i <= columns; i++) {
          result.getObject(i);
        }
      }
    }
    assertThat(count).isEqualTo(expected);
    return count;
  }

  /** From the task's start until its last record has been taken. */
  private SourceOffset connector(@Nullable SourceOffset from) throws Exception {
    String before = from == null ? null : from.notes().get("done");
    try (LocalTask task = source.task(Map.of("mode", "once", "poll.interval.ms", "1000"), from)) {
      SourceOffset end =
          task.pollToOffset(offset -> !Objects.equals(offset.notes().get("done"), before));
      assertThat(task.metrics().getCopiedRows() + task.metrics().getUpserts())
          .isEqualTo(from == null ? rows : rows - 1);
      return end;
    }
  }
}
