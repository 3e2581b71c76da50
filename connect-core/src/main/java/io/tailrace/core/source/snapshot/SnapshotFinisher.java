package io.tailrace.core.source.snapshot;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.rows.Rereads;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import io.tailrace.core.source.state.ResumableSnapshot;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends the snapshots whose chunks are in the log.
 *
 * <p>A snapshot <em>settles</em> when the stream has passed the head that the source had after its
 * last chunk was read: whatever could have spoiled the rows has then arrived, and so has every
 * change that they hold. It ends when the stream has also passed the rows that were read again.
 *
 * <p>A resumed one must also wait for what earlier runs have read. A zombie can add to that until
 * Kafka has this run's first frame, so the head that covers it is taken after that.
 */
final class SnapshotFinisher {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotFinisher.class);

  private final Source source;
  private final CapturedTables tables;
  private final PendingTables pending;
  private final Journal journal;
  private final Rereads rereads;
  private final SnapshotJobs jobs;
  private final RetryPause pause;
  private boolean readingHead;

  /** Null if the run has resumed nothing. */
  private @Nullable CompletableFuture<Boolean> started;

  private @Nullable Position earlierRuns;

  SnapshotFinisher(
      Source source,
      CapturedTables tables,
      Journal journal,
      Rereads rereads,
      SnapshotJobs jobs,
      RetryPause pause) {
    this.source = source;
    this.tables = tables;
    this.pending = tables.pending();
    this.journal = journal;
    this.rereads = rereads;
    this.jobs = jobs;
    this.pause = pause;
  }

  /** The run has resumed snapshots. */
  void awaitEarlierRuns() {
    started = journal.encoder().deliver();
    jobs.wakeAfter(started);
  }

  /** No rereads may be outstanding. */
  void advance() {
    boolean delivered = earlierRuns == null && started != null && started.isDone();
    if (!readingHead && pause.isOver() && (delivered || !pending.in(Stage.READ).isEmpty())) {
      readHead(List.copyOf(pending.in(Stage.READ)), delivered);
    }
    if (hasPassed(earlierRuns)) {
      rereads.passedEarlierRuns();
    }
    pending.in(Stage.AWAITING_STREAM).stream()
        .takeWhile(snapshot -> hasPassed(snapshot.head))
        .toList()
        .forEach(this::settle);
    pending.settledFamilies().stream()
        .filter(family -> family.stream().allMatch(this::hasPassedRereads))
        .forEach(this::end);
  }

  private void readHead(List<PendingSnapshot> read, boolean coversEarlierRuns) {
    readingHead = true;
    jobs.submit(
        source::head,
        head -> {
          readingHead = false;
          pause.reset();
          earlierRuns = coversEarlierRuns ? head : earlierRuns;
          for (PendingSnapshot snapshot : read) {
            if (snapshot.stage() == Stage.READ) {
              snapshot.head = head;
              pending.move(snapshot, Stage.AWAITING_STREAM);
            }
          }
        },
        failure -> {
          readingHead = false;
          pause.after("The source's position could not be read", failure);
        });
  }

  private void settle(PendingSnapshot snapshot) {
    ResumableSnapshot resumable = snapshot.resumable();
    if (resumable != null && resumable.resumed && !hasPassed(earlierRuns)) {
      return;
    }
    pending.move(snapshot, Stage.SETTLED);
    if (resumable != null) {
      journal.heartbeat(Duration.ZERO);
      journal.write(new Entry.SnapshotSettled(snapshot.id()));
    }
  }

  private boolean hasPassedRereads(PendingSnapshot snapshot) {
    ResumableSnapshot resumable = snapshot.resumable();
    return resumable == null || resumable.lastReread == null || hasPassed(resumable.lastReread);
  }

  private boolean hasPassed(@Nullable Position head) {
    return head != null && !head.isAfter(journal.position());
  }

  private void end(List<PendingSnapshot> family) {
    List<Table> ended = family.stream().map(PendingSnapshot::table).toList();
    journal.heartbeat(Duration.ZERO);
    for (Table table : ended) {
      String followed = tables.followedFingerprint(table.id());
      tables.markStreaming(table.id(), followed == null ? table.fingerprint() : followed);
    }
    journal.write(new Entry.SnapshotEnd(ended, journal.position()));
    if (pending.ids().isEmpty()) {
      rereads.forget();
      LOG.info(
          "No copy is pending at {}; {} tables are live",
          journal.position(),
          tables.streamingTables().size());
    }
  }
}
