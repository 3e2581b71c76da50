package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.model.Table;
import io.tailrace.core.selection.RuleMatches;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.rows.ChunkBuffer;
import io.tailrace.core.source.state.Breakage;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.TableBreaker;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the rows of the tables that owe a copy, one {@link SnapshotBatch} after another. */
public final class SnapshotCoordinator {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotCoordinator.class);

  /** After this many failures of one part, the snapshot itself is taken to be gone. */
  private static final int MOST_FAILURES = 4;

  private final Source source;
  private final SourceContext context;
  private final CapturedTables tables;
  private final Journal journal;
  private final TableBreaker breaker;
  private final SnapshotJobs jobs;
  private final RetryPause pause;
  private final Backfill ender;
  private @Nullable SnapshotBatch batch;

  /** The version of the selection's matches when the batch was asked for. */
  private long matchesVersion;

  private int running;
  private boolean reachedASnapshot;
  private boolean closed;

  public SnapshotCoordinator(
      Source source,
      SourceContext context,
      CapturedTables tables,
      Journal journal,
      TableBreaker breaker,
      SnapshotJobs jobs,
      InstantSource clock) {
    this.source = source;
    this.context = context;
    this.tables = tables;
    this.journal = journal;
    this.breaker = breaker;
    this.jobs = jobs;
    this.pause = new RetryPause(source, context, clock);
    this.ender =
        new Backfill(source, tables, journal, jobs, new RetryPause(source, context, clock));
  }

  public void described(String id, @Nullable Position position) {
    if (batch != null) {
      batch.described(id, position);
    }
  }

  /** A snapshot must not leave out descriptions in favour of ones that never reached the log. */
  public void unitAborted(Position lastWholeUnit) {
    if (batch != null && batch.heardAfter(lastWholeUnit)) {
      batch.release(copy -> true);
    }
  }

  /** Whether the stream has come to a position that the source had after the run began. */
  public boolean hasReachedASnapshot() {
    return reachedASnapshot;
  }

  /** Between units only. */
  public void advance() throws SQLException {
    jobs.handleOutcomes();
    SnapshotBatch current = batch;
    Snapshot snapshot = current == null ? null : current.snapshot();
    if (current != null && snapshot != null && !snapshot.position().isAfter(journal.position())) {
      reachedASnapshot = true;
      if (!current.isAnnounced() && matchesVersion != matches().version()) {
        // Its descriptions may show what the stream has since found to be excluded.
        current.release(copy -> true);
      }
      if (!current.isAnnounced() && !current.announce()) {
        pause.start();
      }
      schedule(current);
      if (running == 0 && current.unfinished().isEmpty()) {
        snapshot.close();
        batch = null;
      }
    }
    if (batch == null && pause.isOver()) {
      request();
    }
    ender.advance();
  }

  private void request() {
    List<PendingSnapshot> waiting =
        tables.copies().stream().filter(copy -> copy.batch == null).toList();
    if (waiting.isEmpty()) {
      return;
    }
    SnapshotBatch requested = new SnapshotBatch(tables, journal);
    batch = requested;
    matchesVersion = matches().version();
    waiting.forEach(copy -> copy.batch = requested);
    Set<String> ids =
        waiting.stream().map(PendingSnapshot::id).collect(Collectors.toCollection(TreeSet::new));
    jobs.submit(
        () -> source.snapshot(ids),
        snapshot -> {
          requested.opened(snapshot);
          if (closed) {
            snapshot.close();
          }
        },
        failure -> {
          requested.release(copy -> true);
          batch = null;
          if (!closed) {
            pause.after("A snapshot could not be taken", failure);
          }
        });
  }

  private RuleMatches matches() {
    return context.config().selection().matches();
  }

  private void schedule(SnapshotBatch current) {
    while (running < context.config().copyThreads() && pause.isOver()) {
      SnapshotBatch.Attempt attempt = current.next();
      if (attempt == null) {
        return;
      }
      running++;
      Snapshot snapshot = requireNonNull(current.snapshot());
      jobs.submit(
          () -> read(snapshot, attempt.reading().pinned, attempt.part()),
          piece -> arrived(current, attempt.reading(), piece),
          failure -> failed(current, attempt, failure));
    }
  }

  /** On a copy thread. */
  private ChunkBuffer read(Snapshot snapshot, Table table, Snapshot.@Nullable Chunk chunk)
      throws SQLException {
    try {
      return ChunkBuffer.read(
          chunk == null ? snapshot.chunks(table) : List.of(chunk), context.spool());
    } catch (OutOfMemoryError e) {
      throw RowLimit.outOfMemory("the table " + table.label());
    }
  }

  private void arrived(SnapshotBatch current, SnapshotBatch.Reading reading, ChunkBuffer piece) {
    try (piece) {
      if (!returned(reading)) {
        return;
      }
      piece
          .following()
          .forEach(chunk -> reading.parts.add(new SnapshotBatch.Attempt(reading, chunk, 0)));
      // First, so that the database works while this piece waits for Kafka.
      schedule(current);
      current.deliver(reading, piece);
      context.metrics().copied(piece.rows());
      pause.progressed();
      if (reading.copy.copiedAt != null) {
        pause.reset();
      }
    }
  }

  private void failed(SnapshotBatch current, SnapshotBatch.Attempt attempt, Exception failure)
      throws SQLException {
    SnapshotBatch.Reading reading = attempt.reading();
    if (!returned(reading)) {
      return;
    }
    if (failure instanceof BrokenTableException broken) {
      breaker.breakTable(
          reading.copy.id(), new Breakage(reading.pinned.label(), broken.getMessage(), true));
      return;
    }
    if (failure instanceof SnapshotAbortedException) {
      LOG.warn("The copy of {} starts afresh: {}", reading.pinned.label(), failure.getMessage());
      restart(reading.copy);
      pause.start();
      return;
    }
    pause.after("The table " + reading.pinned.label() + " could not be copied", failure);
    if (attempt.failures() + 1 < MOST_FAILURES) {
      reading.parts.addFirst(
          new SnapshotBatch.Attempt(reading, attempt.part(), attempt.failures() + 1));
    } else {
      current.unfinished().forEach(this::restart);
    }
  }

  /** Counts a part as back, and returns whether its copy still matters. */
  private boolean returned(SnapshotBatch.Reading reading) {
    running--;
    reading.running--;
    return tables.isCurrent(reading.copy);
  }

  private void restart(PendingSnapshot copy) {
    tables.markPending(copy.table, journal.position(), journal.position());
    journal.write(new Entry.Stale(copy.id()));
  }

  public void close() {
    closed = true;
    Snapshot snapshot = batch == null ? null : batch.snapshot();
    if (snapshot != null) {
      snapshot.close();
    }
  }
}
