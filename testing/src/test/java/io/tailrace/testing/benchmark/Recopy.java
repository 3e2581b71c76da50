package io.tailrace.testing.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.control.Polling;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.Pipeline;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Times the changes of one table through the whole second snapshot of another, which has drifted.
 */
final class Recopy {
  static final String NAME = "recopy";
  static final int PARTITIONS = 4;

  private static final String SIZE = "SELECT pg_total_relation_size('large')";
  private static final String LIVE_SINCE =
      "SELECT changed_at FROM tailrace.table_status WHERE name = 'public.large' AND state = 'live'";

  private Recopy() {}

  static void measure(Lane lane, Duration duration, Report report) throws SQLException {
    lane.target().execute("UPDATE large SET note = 'drifted' WHERE id % 100 = 0");
    lane.settle();
    double before = Double.parseDouble(lane.target().queryOne(SIZE));
    CompletableFuture<Double> copy =
        CompletableFuture.supplyAsync(
            () -> {
              // The first fifth of the latencies does not count.
              Polling.pause(duration.dividedBy(5));
              return copy(lane);
            },
            task -> new Thread(task).start());
    double[] millis =
        Latency.measure(lane, List.of("ticks"), new Latency.Load(100, 1, false), duration);
    assertThat(copy).as("the snapshot ends while changes are timed; raise --seconds").isDone();
    Databases.assertEqual(lane.source(), lane.target());
    double after = Double.parseDouble(lane.target().queryOne(SIZE));
    report.add(NAME, Contender.TAILRACE, "max ms", millis[millis.length - 1]);
    report.add(NAME, Contender.TAILRACE, "p50 ms", millis[millis.length / 2]);
    report.add(NAME, Contender.TAILRACE, "snapshot seconds", copy.join());
    report.add(NAME, Contender.TAILRACE, "growth %", 100 * (after / before - 1));
  }

  private static double copy(Lane lane) {
    List<String> first =
        Pipeline.patiently().until(() -> lane.target().query(LIVE_SINCE), rows -> !rows.isEmpty());
    long start = System.nanoTime();
    ((ConnectEngine) lane.engine()).resync("public.large");
    Pipeline.patiently()
        .pollInterval(Duration.ofMillis(100))
        .atMost(Duration.ofHours(1))
        .until(
            () -> lane.target().query(LIVE_SINCE), rows -> !rows.isEmpty() && !rows.equals(first));
    return (System.nanoTime() - start) / 1e9;
  }
}
