package io.tailrace.testing.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.crash.Faults.Kind;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.OwnServer;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Scale;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every wait here fails as soon as a task does: no fault may need an operator. */
class BankIT {
  private static final Logger LOG = LoggerFactory.getLogger(BankIT.class);
  private static final int OPERATIONS = Scale.of(5_000, 180_000);
  private static final String INDEXES =
      "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' ORDER BY 1";

  @Test
  void readersSeeOneTotalThroughEveryFaultAndTheCopyEndsEqual(@TempDir Path folder)
      throws IOException {
    try (OwnServer source =
            new OwnServer(folder.resolve("source"), Map.of("synchronous_commit", "off"));
        OwnServer target = new OwnServer(folder.resolve("target"), Map.of());
        Pipeline pipeline =
            Pipeline.postgres(Servers.worker(), source.createDatabase(), target.createDatabase());
        Relay toSource = new Relay(source.port());
        Relay toTarget = new Relay(target.port())) {
      pipeline.sourceSetting("connection.url", through(toSource, pipeline.source()));
      pipeline.sinkSetting("connection.url", through(toTarget, pipeline.target()));

      run(pipeline, new Faults(pipeline, source, target, List.of(toTarget, toSource)));

      Positions.awaitSettled(pipeline);
      Databases.assertEqual(pipeline.source(), pipeline.target());
      assertThat(pipeline.target().query(INDEXES)).isEqualTo(pipeline.source().query(INDEXES));
      pipeline.awaitRunning();
    }
  }

  private static void run(Pipeline pipeline, Faults faults) throws IOException {
    try (Bank bank = new Bank(pipeline.source())) {
      faults.startAndKillDuringTheCopy();
      pipeline.awaitRows("SELECT count(*) FROM account", List.of("10000"));
      Positions.awaitSettled(pipeline);
      try (Client auditor = bank.audit(pipeline.target())) {
        for (Kind kind : schedule()) {
          LOG.info("{} after {} operations", kind, bank.operations());
          faults.inject(kind);
          Positions.awaitSettled(pipeline);
          long audits = auditor.done();
          pipeline.await("another audit", () -> auditor.done() > audits);
        }
        pipeline.await("all operations are made", () -> bank.operations() >= OPERATIONS);
        assertThat(bank.migrations()).isGreaterThan(4);
        LOG.info(
            "{} operations, {} migrations, {} audits",
            bank.operations(),
            bank.migrations(),
            auditor.done());
      }
    }
  }

  /** The small run leaves out the slowest fault. The full one has them in any order. */
  private static List<Kind> schedule() {
    List<Kind> kinds = new ArrayList<>(List.of(Kind.values()));
    if (Scale.FULL) {
      Collections.shuffle(kinds);
    } else {
      kinds.remove(Kind.REPLACED_WORKER);
    }
    return kinds;
  }

  /** With less than the usual minute of patience for a silent link. */
  private static String through(Relay relay, TestDatabase database) {
    return new TestDatabase(relay.port(), database.name()).url() + "?socketTimeout=10";
  }
}
