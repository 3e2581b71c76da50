package io.tailrace.testing.mssql;

import io.tailrace.testing.harness.Servers;
import io.tailrace.testing.mssql.standin.Behaviour;
import io.tailrace.testing.mssql.standin.Behaviour.Quirk;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code -Dmssql.seed} and {@code -Dmssql.rounds} choose another run, or a longer one. */
class ChaosIT {
  private static final long SEED = Long.getLong("mssql.seed", 0);
  private static final int ROUNDS = Integer.getInteger("mssql.rounds", 1);
  private static final int STEPS = 120;

  /** Two databases side by side give both answers to each point; one has no snapshot isolation. */
  @Test
  void endsEqualUnderWritesMigrationsFaultsAndWorkerKills() {
    try (Mirror first = mirror(SEED);
        Mirror second = mirror(SEED ^ 1)) {
      second.source().set("ALLOW_SNAPSHOT_ISOLATION OFF");
      List<Mirror> mirrors = List.of(first, second);
      List<Workload> workloads = List.of(start(first, SEED), start(second, SEED ^ 1));
      for (int round = 0; round < ROUNDS; round++) {
        write(mirrors, workloads);
        first.pipeline().worker().process().kill();
        workloads.forEach(Workload::step);
        Servers.revive(first.pipeline().worker().process());
        mirrors.forEach(Mirror::awaitEqual);
        write(mirrors, workloads);
        mirrors.forEach(Mirror::awaitEqual);
      }
    }
  }

  /**
   * A copy, and a window that is read again after a crash, rely on a delete being reported for a
   * key that came and went. No reader can make up for a server that would leave it out.
   */
  private static Mirror mirror(long seed) {
    return Mirror.of(
        SourceDatabase.create(Behaviour.of(seed).without(Quirk.SHORT_LIVED_KEY_UNREPORTED)));
  }

  private static Workload start(Mirror mirror, long seed) {
    Workload workload = new Workload(mirror.source(), seed);
    mirror.pipeline().start();
    if (mirror.source().isStandIn()) {
      mirror.source().interfere(workload.faults(seed));
    }
    return workload;
  }

  private static void write(List<Mirror> mirrors, List<Workload> workloads) {
    for (int step = 0; step < STEPS; step++) {
      workloads.forEach(Workload::step);
      mirrors.forEach(mirror -> mirror.pipeline().assertNoFailure());
    }
  }
}
