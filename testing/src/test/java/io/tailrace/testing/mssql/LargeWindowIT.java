package io.tailrace.testing.mssql;

import io.tailrace.cli.local.Worker;
import io.tailrace.testing.harness.Scale;
import io.tailrace.testing.harness.Servers;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A small window by default; {@code -Pfull-size} makes it ten times the worker's heap. */
class LargeWindowIT {
  private static final int HEAP_MEGABYTES = 256;
  private static final int ROW_BYTES = 8000;

  @Test
  void aWindowPassesThroughTheSpool() {
    if (!Scale.FULL) {
      pass(Servers.worker(), 24);
      return;
    }
    try (Worker worker =
        Servers.startWorker(Servers.WORKER.withJvmOptions("-Xmx" + HEAP_MEGABYTES + "m"))) {
      pass(worker, 10 * HEAP_MEGABYTES);
    }
  }

  private static void pass(Worker worker, long megabytes) {
    long rows = (megabytes << 20) / ROW_BYTES + 1;
    try (Mirror mirror = Mirror.of(SourceDatabase.create(), worker)) {
      mirror.source().createTracked("t", "id int PRIMARY KEY, v varchar(8000)");
      mirror.start();
      mirror
          .source()
          .execute(
              "INSERT INTO t (id, v) SELECT value, REPLICATE('x', %s) FROM GENERATE_SERIES(1, %s)"
                  .formatted(ROW_BYTES, rows));
      mirror
          .pipeline()
          .awaitRows(
              "SELECT count(*), sum(octet_length(v)) FROM dbo.t",
              List.of(rows + "|" + rows * ROW_BYTES));
    }
  }
}
