package io.tailrace.core.source.snapshot;

import io.tailrace.core.log.Entry;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the log, and so the target's operators, what holds slow snapshots up on the source. */
final class WaitReporter {
  /** How long a read may take before anybody asks why, and how often that is asked. */
  static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final Logger LOG = LoggerFactory.getLogger(WaitReporter.class);
  private static final Entry.SnapshotWait NOTHING = new Entry.SnapshotWait(Map.of(), "");

  private final Source source;
  private final Journal journal;
  private final SnapshotJobs jobs;
  private final InstantSource clock;
  private Entry.SnapshotWait reported = NOTHING;
  private Optional<String> cause = Optional.empty();
  private boolean answered;
  private Instant nextQuestion = Instant.MIN;

  WaitReporter(Source source, Journal journal, SnapshotJobs jobs, InstantSource clock) {
    this.source = source;
    this.journal = journal;
    this.jobs = jobs;
    this.clock = clock;
  }

  /**
   * @param slow the snapshots that have waited for longer than {@link #PATIENCE}
   */
  void advance(Supplier<Stream<PendingSnapshot>> slow) {
    if (slow.get().findAny().isEmpty()) {
      cause = Optional.empty();
      report(NOTHING);
    } else if (!clock.instant().isBefore(nextQuestion)) {
      nextQuestion = Instant.MAX;
      jobs.submit(source::obstacle, this::answered, failure -> answered(cause));
    } else if (answered) {
      answered = false;
      Map<String, String> names = new TreeMap<>();
      slow.get().forEach(snapshot -> names.put(snapshot.id(), snapshot.table().label()));
      report(cause.map(text -> new Entry.SnapshotWait(names, text)).orElse(NOTHING));
    }
  }

  private void answered(Optional<String> obstacle) {
    cause = obstacle;
    answered = true;
    nextQuestion = clock.instant().plus(PATIENCE);
  }

  private void report(Entry.SnapshotWait wait) {
    if (!wait.equals(reported)) {
      reported = wait;
      journal.write(wait);
      if (!wait.tables().isEmpty()) {
        LOG.info("The copy of {} table(s) is waiting for {}", wait.tables().size(), wait.cause());
      }
    }
  }
}
