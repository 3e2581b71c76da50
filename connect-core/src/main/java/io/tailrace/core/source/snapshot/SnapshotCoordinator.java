package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.rows.ChunkBuffer;
import io.tailrace.core.source.snapshot.SnapshotBatch.ChunkRead;
import io.tailrace.core.source.snapshot.SnapshotBatch.TableRead;
import io.tailrace.core.source.state.Breakage;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the rows of the pending tables, one {@link SnapshotBatch} after another. */
public final class SnapshotCoordinator {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotCoordinator.class);

  /** After this many failures of one chunk, the database snapshot itself is taken to be gone. */
  private static final int MOST_FAILURES = 4;

  private final Source source;
  private final SourceContext context;
  private final CapturedTables tables;
  private final PendingTables pending;
  private final Journal journal;
  private final SnapshotJobs jobs;
  private final RetryPause pause;
  private final Backfill backfill;
  private @Nullable SnapshotBatch batch;
  private int running;
  private boolean reachedASnapshot;
  private boolean closed;

  public SnapshotCoordinator(
      Source source,
      SourceContext context,
      CapturedTables tables,
      Journal journal,
      SnapshotJobs jobs,
      InstantSource clock) {
    this.source = source;
    this.context = context;
    this.tables = tables;
    this.pending = tables.pending();
    this.journal = journal;
    this.jobs = jobs;
    this.pause = new RetryPause(source, context, clock);
    this.backfill =
        new Backfill(source, tables, journal, jobs, new RetryPause(source, context, clock));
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

  /** Whether the stream has come to a position that the source had after the run began. */
  public boolean hasReachedASnapshot() {
    return reachedASnapshot;
  }

  /** Between transactions only. Returns whether there is more to do at once. */
  public boolean advance() {
    jobs.handleOutcomes();
    SnapshotBatch current = batch;
    Snapshot snapshot = current == null ? null : current.snapshot;
    if (current != null && snapshot != null && !snapshot.position().isAfter(journal.position())) {
      reachedASnapshot = true;
      if (!current.announced) {
        announce(current);
      }
      schedule(current);
      if (running == 0 && pending.in(Stage.READING).isEmpty()) {
        snapshot.close();
        batch = null;
      }
    }
    if (batch == null && pause.isOver() && !pending.in(Stage.WAITING).isEmpty()) {
      request();
    }
    return backfill.advance();
  }

  private void request() {
    SnapshotBatch requested = new SnapshotBatch(pending, journal, matchesVersion());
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
    current.announce();
    if (!pending.in(Stage.REQUESTED).isEmpty()) {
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

  private void schedule(SnapshotBatch current) {
    while (running < context.config().copyThreads() && pause.isOver()) {
      ChunkRead next = current.next();
      if (next == null) {
        return;
      }
      running++;
      Snapshot snapshot = requireNonNull(current.snapshot);
      jobs.submit(
          () -> read(snapshot, next.of().table, next.chunk()),
          rows -> arrived(current, next.of(), rows),
          failure -> failed(next, failure));
    }
  }

  /** On a snapshot thread. */
  private ChunkBuffer read(Snapshot snapshot, Table table, Snapshot.@Nullable Chunk chunk)
      throws SQLException {
    try {
      return ChunkBuffer.read(
          chunk == null ? snapshot.chunks(table) : List.of(chunk), context.spool());
    } catch (OutOfMemoryError e) {
      throw RowLimit.outOfMemory("the table " + table.label());
    }
  }

  private void arrived(SnapshotBatch current, TableRead read, ChunkBuffer rows) {
    try (rows) {
      if (!returned(read)) {
        return;
      }
      rows.following().forEach(chunk -> read.chunks.add(new ChunkRead(read, chunk, 0)));
      // First, so that the database works while these rows wait for Kafka.
      schedule(current);
      current.write(read, rows);
      context.metrics().copied(rows.rows());
      pause.progressed();
      if (read.pending.stage() == Stage.READ) {
        pause.reset();
      }
    }
  }

  private void failed(ChunkRead attempt, Exception failure) {
    TableRead read = attempt.of();
    if (!returned(read)) {
      return;
    }
    String name = read.table.label();
    if (failure instanceof BrokenTableException broken) {
      journal.breakTable(read.table.id(), new Breakage(name, broken.getMessage(), true));
    } else if (failure instanceof SnapshotAbortedException) {
      LOG.warn("The copy of {} starts afresh: {}", name, failure.getMessage());
      restart(read.pending);
      pause.start();
    } else {
      pause.after("The table " + name + " could not be copied", failure);
      if (attempt.failures() + 1 < MOST_FAILURES) {
        read.chunks.addFirst(new ChunkRead(read, attempt.chunk(), attempt.failures() + 1));
      } else {
        List.copyOf(pending.in(Stage.READING)).forEach(this::restart);
      }
    }
  }

  /** Counts a chunk as back, and returns whether its table's snapshot is still wanted. */
  private boolean returned(TableRead read) {
    running--;
    read.running--;
    return read.pending.stage() == Stage.READING;
  }

  private void restart(PendingSnapshot aborted) {
    tables.markPending(aborted.table(), journal.position(), journal.position());
    journal.write(new Entry.Stale(aborted.id()));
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
