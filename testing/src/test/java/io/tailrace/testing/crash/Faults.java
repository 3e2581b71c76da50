package io.tailrace.testing.crash;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.local.ChildJvm;
import io.tailrace.cli.local.Worker;
import io.tailrace.testing.harness.OwnServer;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.util.List;

/** What can befall a pipeline. Each puts back what it took away, and none touches a connector. */
record Faults(Pipeline pipeline, OwnServer source, OwnServer target, List<Relay> links) {
  private static final String GROUP = "shared";

  enum Kind {
    TERMINATED_CONNECTIONS,
    KILLED_WORKER,
    CRASHED_SOURCE,
    KILLED_BROKER,
    CRASHED_TARGET,
    FROZEN_WORKER,
    SILENT_LINKS,
    /** Another worker takes over from the frozen one, which then wakes up as a zombie. */
    REPLACED_WORKER
  }

  void inject(Kind kind) throws IOException {
    switch (kind) {
      case TERMINATED_CONNECTIONS -> {
        assertThat(pipeline.source().terminateConnections()).isTrue();
        assertThat(pipeline.target().terminateConnections()).isTrue();
      }
      case KILLED_WORKER -> kill(pipeline.worker().process());
      case KILLED_BROKER -> kill(Servers.broker().process());
      case CRASHED_SOURCE -> crash(source);
      case CRASHED_TARGET -> crash(target);
      case FROZEN_WORKER -> whileFrozen(this::awaitExpulsion);
      case SILENT_LINKS -> links.forEach(Relay::silence);
      case REPLACED_WORKER -> replaceWorker();
    }
  }

  /** Starts the pipeline. A quota on its producer keeps the copy from ending before the kill. */
  void startAndKillDuringTheCopy() {
    try (ProducerThrottle throttle = new ProducerThrottle(pipeline.sourceName(), 30_000)) {
      pipeline.start();
      pipeline.awaitRows(
          "SELECT state, copied_rows > 0 FROM tailrace.table_status WHERE name = 'public.account'",
          List.of("copying|t"));
      pipeline.worker().process().kill();
    }
    assertThat(pipeline.bytesInTopic()).as("bytes of a 4 MB copy").isLessThan(3_500_000);
    Servers.revive(pipeline.worker().process());
  }

  private static void kill(ChildJvm process) {
    process.kill();
    Servers.revive(process);
  }

  private static void crash(OwnServer server) throws IOException {
    server.crash();
    server.start();
  }

  private void whileFrozen(Runnable meanwhile) {
    ProcessHandle worker = Servers.handle(pipeline.worker().process());
    Servers.signal(worker, "STOP");
    try {
      meanwhile.run();
    } finally {
      Servers.signal(worker, "CONT");
    }
  }

  private void awaitExpulsion() {
    String group = "connect-" + pipeline.sinkName();
    Pipeline.patiently()
        .alias("the broker gives the sink up")
        .until(
            () ->
                Servers.join(Servers.admin().describeConsumerGroups(List.of(group)).all())
                    .get(group)
                    .members()
                    .isEmpty());
  }

  private void replaceWorker() {
    try (Worker successor = Servers.startWorker(Servers.INSTALLATION, GROUP, Servers.WORKER)) {
      whileFrozen(this::awaitProgress);
      awaitProgress();
    }
  }

  /** Asks no worker, since one may be frozen. */
  private void awaitProgress() {
    String end = Positions.endOfWal(pipeline.source());
    Pipeline.patiently()
        .alias("the target has " + end)
        .until(() -> Positions.isApplied(pipeline.target(), end));
  }
}
