package io.tailrace.cli.verify;

import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Polling;
import io.tailrace.cli.verify.plan.ComparisonPlan;
import io.tailrace.cli.verify.plan.ComparisonPlan.Mismatch;
import io.tailrace.cli.verify.plan.PipelineScopes;
import io.tailrace.cli.verify.plan.SessionPair;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Tells tables and columns that differ from schema changes on their way. */
record DefinitionRecheck(SessionPair sides, PipelineScopes scopes, Duration patience) {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(250);

  /** A source without event triggers reports a schema change some seconds after its position. */
  private static final Duration CATALOG_DELAY = Duration.ofSeconds(6);

  /**
   * The catalogs as they were last read.
   *
   * @param doubts why some of the plan's mismatches may yet go away; the others are real
   */
  record Settled(ComparisonPlan plan, Map<Mismatch, String> doubts) {}

  /** Reads the catalogs until every mismatch has outlasted a barrier, or the time has run out. */
  Settled settle() throws SQLException {
    Deadline deadline = Deadline.after(patience);
    ComparisonPlan plan = ComparisonPlan.read(sides, scopes);
    Map<Mismatch, String> doubts = new HashMap<>();
    Map<Mismatch, CatchUpBarrier> barriers = new HashMap<>();
    Duration delay =
        scopes.hasLog()
            ? Collections.min(List.of(CATALOG_DELAY, patience.dividedBy(2)))
            : Duration.ZERO;
    Deadline due = Deadline.after(delay);
    Set<String> broken = scopes.broken().keySet();
    boolean open = plan.mismatches().stream().anyMatch(it -> !broken.contains(it.table()));
    while (open && !deadline.hasPassed()) {
      Polling.pause(POLL_INTERVAL);
      doubts.clear();
      if (due.hasPassed()) {
        CatchUpBarrier fresh = new CatchUpBarrier(sides, false);
        plan.mismatches().forEach(mismatch -> barriers.putIfAbsent(mismatch, fresh));
      }
      for (CatchUpBarrier barrier : Set.copyOf(barriers.values())) {
        barrier.poll();
      }
      // Asked first, so that the reading that decides comes after the barrier was passed.
      barriers.forEach(
          (mismatch, barrier) ->
              barrier
                  .obstacle(mismatch.topic(), mismatch.table())
                  .ifPresent(obstacle -> doubts.put(mismatch, obstacle)));
      ComparisonPlan before = plan;
      plan = ComparisonPlan.read(sides, scopes);
      if (!before.mismatches().containsAll(plan.mismatches())) {
        due = Deadline.after(delay);
      }
      barriers.keySet().retainAll(plan.mismatches());
      doubts.keySet().retainAll(plan.mismatches());
      for (Mismatch mismatch : plan.mismatches()) {
        if (!barriers.containsKey(mismatch)) {
          doubts.put(mismatch, "the schema kept changing");
        }
      }
      open = !doubts.isEmpty();
    }
    return new Settled(plan, doubts);
  }
}
