package io.tailrace.core.source;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.config.Matches;
import io.tailrace.core.log.Entry;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the rows of the tables that owe a copy, one {@link Batch} after another. */
final class Copier {
  private static final Logger LOG = LoggerFactory.getLogger(Copier.class);

  /** After this many failures of one part, the snapshot itself is taken to be gone. */
  private static final int MOST_FAILURES = 4;

  private final Source source;
  private final SourceContext context;
  private final Tables tables;
  private final Journal journal;
  private final Breaker breaker;
  private final Jobs jobs;
  private final Pause pause;
  private final CopyEnder ender;
  private @Nullable Batch batch;

  /** The version of the selection's matches when the batch was asked for. */
  private long matchesVersion;

  private int running;
  private boolean reachedASnapshot;
  private boolean closed;

  Copier(
      Source source,
      SourceContext context,
      Tables tables,
      Journal journal,
      Breaker breaker,
      Jobs jobs,
      InstantSource clock) {
    this.source = source;
    this.context = context;
    this.tables = tables;
    this.journal = journal;
    this.breaker = breaker;
    this.jobs = jobs;
    this.pause = new Pause(source, context, clock);
    this.ender = new CopyEnder(source, tables, journal, jobs, new Pause(source, context, clock));
  }

  void described(String id, @Nullable Position position) {
    if (batch != null) {
      batch.described(id, position);
    }
  }

  /** A snapshot must not leave out descriptions in favour of ones that never reached the log. */
  void unitAborted(Position lastWholeUnit) {
    if (batch != null && batch.heardAfter(lastWholeUnit)) {
      batch.release(copy -> true);
    }
  }

  /** Whether the stream has come to a position that the source had after the run began. */
  boolean hasReachedASnapshot() {
    return reachedASnapshot;
  }

  /** Between units only. */
  void advance() throws SQLException {
    jobs.handleOutcomes();
    Batch current = batch;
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
    List<Copy> waiting = tables.copies().stream().filter(copy -> copy.batch == null).toList();
    if (waiting.isEmpty()) {
      return;
    }
    Batch requested = new Batch(tables, journal);
    batch = requested;
    matchesVersion = matches().version();
    waiting.forEach(copy -> copy.batch = requested);
    Set<String> ids = waiting.stream().map(Copy::id).collect(Collectors.toCollection(TreeSet::new));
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

  private Matches matches() {
    return context.config().selection().matches();
  }

  private void schedule(Batch current) {
    while (running < context.config().copyThreads() && pause.isOver()) {
      Batch.Attempt attempt = current.next();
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
  private Piece read(Snapshot snapshot, Table table, Snapshot.@Nullable Part part)
      throws SQLException {
    try {
      return Piece.read(part == null ? snapshot.parts(table) : List.of(part), context.spool());
    } catch (OutOfMemoryError e) {
      throw RowLimit.outOfMemory("the table " + table.label());
    }
  }

  private void arrived(Batch current, Batch.Reading reading, Piece piece) {
    try (piece) {
      if (!returned(reading)) {
        return;
      }
      piece.following().forEach(part -> reading.parts.add(new Batch.Attempt(reading, part, 0)));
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

  private void failed(Batch current, Batch.Attempt attempt, Exception failure) throws SQLException {
    Batch.Reading reading = attempt.reading();
    if (!returned(reading)) {
      return;
    }
    if (failure instanceof BrokenTableException broken) {
      breaker.breakTable(
          reading.copy.id(), new Breakage(reading.pinned.label(), broken.getMessage(), true));
      return;
    }
    if (failure instanceof CopyVoidException) {
      LOG.warn("The copy of {} starts afresh: {}", reading.pinned.label(), failure.getMessage());
      restart(reading.copy);
      pause.start();
      return;
    }
    pause.after("The table " + reading.pinned.label() + " could not be copied", failure);
    if (attempt.failures() + 1 < MOST_FAILURES) {
      reading.parts.addFirst(new Batch.Attempt(reading, attempt.part(), attempt.failures() + 1));
    } else {
      current.unfinished().forEach(this::restart);
    }
  }

  /** Counts a part as back, and returns whether its copy still matters. */
  private boolean returned(Batch.Reading reading) {
    running--;
    reading.running--;
    return tables.isCurrent(reading.copy);
  }

  private void restart(Copy copy) {
    tables.owe(copy.table, journal.position(), journal.position());
    journal.write(new Entry.Stale(copy.id()));
  }

  void close() {
    closed = true;
    Snapshot snapshot = batch == null ? null : batch.snapshot();
    if (snapshot != null) {
      snapshot.close();
    }
  }
}
