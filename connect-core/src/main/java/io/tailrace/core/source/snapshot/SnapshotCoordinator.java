package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.rows.Rereads;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes the pending tables through their snapshots: has one {@link SnapshotBatch} after another
 * describe them, the {@link ChunkScheduler} read them, and the {@link SnapshotFinisher} end them.
 */
public final class SnapshotCoordinator {
  private final Source source;
  private final SourceContext context;
  private final CapturedTables tables;
  private final PendingTables pending;
  private final Journal journal;
  private final SnapshotJobs jobs;
  private final InstantSource clock;
  private final RetryPause pause;
  private final ChunkScheduler chunks;
  private final SnapshotFinisher finisher;
  private final WaitReporter waits;
  private @Nullable SnapshotBatch batch;
  private boolean reachedASnapshot;
  private boolean closed;

  public SnapshotCoordinator(
      Source source,
      SourceContext context,
      CapturedTables tables,
      Journal journal,
      Rereads rereads,
      SnapshotJobs jobs,
      InstantSource clock) {
    this.source = source;
    this.context = context;
    this.tables = tables;
    this.pending = tables.pending();
    this.journal = journal;
    this.jobs = jobs;
    this.clock = clock;
    this.pause = new RetryPause(source, context, clock);
    this.chunks = new ChunkScheduler(source, context, pending, journal, jobs, clock);
    this.finisher =
        new SnapshotFinisher(
            source, tables, journal, rereads, jobs, new RetryPause(source, context, clock));
    this.waits = new WaitReporter(source, journal, jobs, clock);
  }

  /** Goes on with snapshots that an earlier run began, by table. */
  public void resume(Map<String, SnapshotOffset> stored) {
    stored.forEach((table, offset) -> chunks.resume(requireNonNull(pending.get(table)), offset));
    if (!stored.isEmpty()) {
      finisher.awaitEarlierRuns();
    }
  }

  /** The stream has described an object: in the transaction at this position, or between two. */
  public void described(String id, @Nullable Position position) {
    if (batch != null) {
      batch.described(id, position);
    }
  }

  /** A batch must not leave out descriptions in favour of ones that never reached the log. */
  public void rolledBack() {
    if (batch != null && batch.hasDescriptionAfter(journal.position())) {
      requeueRequested();
    }
  }

  /** The stream has lost its connection, so the chunks that are not in the log are read again. */
  public void interrupted() {
    chunks.interrupted();
  }

  /** Whether the stream has come to a position that the source had after the run began. */
  public boolean hasReachedASnapshot() {
    return reachedASnapshot;
  }

  /** Between transactions only. Returns how soon it needs another call, unless a job ends first. */
  public Optional<Duration> advance() {
    jobs.handleOutcomes();
    SnapshotBatch current = batch;
    Snapshot snapshot = current == null ? null : current.snapshot;
    if (current != null
        && snapshot != null
        && !current.announced
        && !snapshot.position().isAfter(journal.position())) {
      reachedASnapshot = true;
      announce(current);
    }
    Optional<Duration> due = chunks.advance();
    if (current != null && snapshot != null && current.announced && !chunks.readsExact()) {
      snapshot.close();
      batch = null;
    }
    if (batch == null && pause.isOver() && !pending.in(Stage.WAITING).isEmpty()) {
      request();
    }
    finisher.advance();
    waits.advance(this::slow);
    return due;
  }

  private Stream<PendingSnapshot> slow() {
    Instant limit = clock.instant().minus(WaitReporter.PATIENCE);
    boolean stuck = batch != null && batch.snapshot == null && batch.requestedAt.isBefore(limit);
    return Stream.concat(
        stuck ? pending.in(Stage.REQUESTED).stream() : Stream.empty(), chunks.slowSince(limit));
  }

  private void request() {
    SnapshotBatch requested =
        new SnapshotBatch(pending, journal, matchesVersion(), clock.instant());
    batch = requested;
    Set<String> ids = new TreeSet<>();
    pending.in(Stage.WAITING).forEach(waiting -> ids.add(waiting.id()));
    pending.moveAll(Stage.WAITING, Stage.REQUESTED);
    jobs.submit(
        () -> source.snapshot(ids),
        snapshot -> {
          requested.snapshot = snapshot;
          if (closed) {
            snapshot.close();
          }
          // Their changes up to there need not reach the log.
          pending
              .in(Stage.REQUESTED)
              .forEach(it -> it.since = Position.max(it.since, snapshot.position()));
        },
        failure -> {
          requeueRequested();
          batch = null;
          if (!closed) {
            pause.after("A snapshot could not be taken", failure);
          }
        });
  }

  private void announce(SnapshotBatch current) {
    if (current.matchesVersion != matchesVersion()) {
      // Its descriptions may show what the stream has since found to be excluded.
      requeueRequested();
    }
    current.announce(chunks);
    if (pending.in(Stage.REQUESTED).isEmpty()) {
      pause.reset();
    } else {
      requeueRequested();
      pause.start();
    }
  }

  private long matchesVersion() {
    return context.config().selection().matches().version();
  }

  private void requeueRequested() {
    pending.moveAll(Stage.REQUESTED, Stage.WAITING);
  }

  public void close() {
    closed = true;
    Snapshot snapshot = batch == null ? null : batch.snapshot;
    if (snapshot != null) {
      snapshot.close();
    }
    List.copyOf(pending.ids()).forEach(tables::remove);
  }
}
