package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.rows.ChunkBuffer;
import io.tailrace.core.source.state.Breakage;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import io.tailrace.core.source.state.ResumableSnapshot;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which chunk is read next, and deals with how its read ends. Exact snapshots go first,
 * since they hold a database snapshot. A resumable one begins only when its turn comes, because
 * from then on the target must queue its changes.
 */
final class ChunkScheduler {
  /** After this many failures of an exact chunk, the database snapshot is taken to be gone. */
  private static final int MOST_FAILURES = 4;

  /** Two tables take turns, so that a small one need not wait for the end of a huge one. */
  private static final int SHARING = 2;

  /** The stream passes a head within a round trip, and tells nobody. */
  private static final Duration HEAD_WAIT = Duration.ofMillis(2);

  private final Source source;
  private final SourceMetrics metrics;
  private final int threads;
  private final PendingTables pending;
  private final Journal journal;
  private final SnapshotJobs jobs;
  private final RetryPause pause;
  private final InstantSource clock;
  private final ReadThrottle throttle;

  /** The snapshots with chunks under way. The one that has begun a read last comes last. */
  private final Set<ChunkSequence> active = new LinkedHashSet<>();

  // Those that have begun, and have had no turn yet.
  private final Deque<ChunkSequence> exact = new ArrayDeque<>();
  private final Deque<ChunkSequence> resumed = new ArrayDeque<>();

  private int running;
  private int runningExact;
  private int interruptions;

  ChunkScheduler(
      Source source,
      SourceContext context,
      PendingTables pending,
      Journal journal,
      SnapshotJobs jobs,
      InstantSource clock) {
    this.source = source;
    this.metrics = context.metrics();
    this.threads = context.config().copyThreads();
    this.pending = pending;
    this.journal = journal;
    this.jobs = jobs;
    this.pause = new RetryPause(source, context, clock);
    this.clock = clock;
    this.throttle = new ReadThrottle(context.config().copyRate(), threads, clock);
  }

  void beginExact(PendingSnapshot snapshot, Position position, Chunk first) {
    pending.move(snapshot, Stage.READING);
    journal.write(new Entry.SnapshotBegin(snapshot.table(), position, null));
    exact.add(new ChunkSequence(snapshot, pending, journal, ChunkSequence.newId(), first));
  }

  void resume(PendingSnapshot snapshot, SnapshotOffset stored) {
    Chunk first = stored.cursor() == null ? null : source.scan(snapshot.id(), stored.cursor());
    ChunkSequence sequence = sequenceOf(snapshot, stored.chunk().snapshot(), first);
    (first == null ? active : resumed).add(sequence);
  }

  /**
   * The stream has lost its connection. The database may come back from a backup that lies before a
   * chunk's head, and the stream would then pass that position in another history.
   */
  void interrupted() {
    interruptions++;
    for (ChunkSequence sequence : active) {
      sequence.started().filter(read -> !read.isRunning()).toList().forEach(sequence::reset);
    }
  }

  /** Whether a database snapshot is still needed. */
  boolean readsExact() {
    return runningExact > 0 || !exact.isEmpty() || active.stream().anyMatch(ChunkSequence::isExact);
  }

  /** The tables with a read that began before this time. */
  Stream<PendingSnapshot> slowSince(Instant time) {
    return active.stream()
        .filter(it -> it.started().anyMatch(read -> read.isRunning() && read.began.isBefore(time)))
        .map(sequence -> sequence.snapshot);
  }

  /** Returns how soon it needs another call, unless a job ends first. */
  Optional<Duration> advance() {
    for (ChunkSequence sequence : List.copyOf(active)) {
      send(sequence);
    }
    schedule();
    if (active.stream().anyMatch(ChunkSequence::awaitsStream)) {
      return Optional.of(HEAD_WAIT);
    }
    return Optional.of(throttle.delay()).filter(delay -> !delay.isZero());
  }

  private void send(ChunkSequence sequence) {
    while (sequence.isReading()) {
      ChunkRead.Outcome taken = sequence.take().orElse(null);
      if (taken == null) {
        break;
      }
      // First, so that the database works while these rows wait for Kafka.
      schedule();
      sequence.send(taken, jobs);
      metrics.copied(taken.rows().count());
    }
    if (sequence.isReading()) {
      sequence.name();
      if (!sequence.isReading()) {
        pause.reset();
      }
    }
  }

  private void schedule() {
    active.removeIf(sequence -> !sequence.isReading());
    while (running < threads && pause.isOver() && throttle.delay().isZero()) {
      ChunkSequence next = choose();
      if (next == null) {
        return;
      }
      active.remove(next);
      active.add(next);
      start(next, next.unread().orElseThrow());
    }
  }

  private @Nullable ChunkSequence choose() {
    // Twice the threads may be in memory, and one more for each table that needs it to get on.
    if (active.stream().flatMap(ChunkSequence::started).count() >= 2L * threads) {
      return active.stream().filter(ChunkSequence::isHeldUp).findFirst().orElse(null);
    }
    List<ChunkSequence> ready = active.stream().filter(it -> it.unread().isPresent()).toList();
    ChunkSequence next =
        ready.stream().filter(ChunkSequence::isExact).findFirst().orElseGet(() -> poll(exact));
    if (next == null && ready.size() < SHARING) {
      next = poll(resumed);
      next = next == null ? beginResumable() : next;
    }
    return next != null || ready.isEmpty() ? next : ready.get(0);
  }

  private static @Nullable ChunkSequence poll(Deque<ChunkSequence> waiting) {
    ChunkSequence next = waiting.poll();
    while (next != null && !next.isReading()) {
      next = waiting.poll();
    }
    return next;
  }

  private @Nullable ChunkSequence beginResumable() {
    PendingSnapshot snapshot = pending.in(Stage.QUEUED).stream().findFirst().orElse(null);
    if (snapshot == null) {
      return null;
    }
    String id = ChunkSequence.newId();
    journal.heartbeat(Duration.ZERO);
    pending.begin(snapshot, ResumableSnapshot.of(snapshot.table()));
    journal.write(new Entry.SnapshotBegin(snapshot.table(), journal.position(), id));
    return sequenceOf(snapshot, id, source.scan(snapshot.id(), null));
  }

  private ChunkSequence sequenceOf(PendingSnapshot snapshot, String id, @Nullable Chunk first) {
    if (!journal.encoder().interleavesSnapshots()) {
      // The sink replays the changes by that key.
      requireNonNull(snapshot.resumable()).requirePrimaryKey();
    }
    return new ChunkSequence(snapshot, pending, journal, id, first);
  }

  private void start(ChunkSequence sequence, ChunkRead read) {
    Chunk.Request request = sequence.start(read, throttle.chunkSize(), threads, clock.instant());
    count(sequence, 1);
    int earlierInterruptions = interruptions;
    jobs.submit(
        () -> read(read.chunk, request),
        outcome -> {
          count(sequence, -1);
          read.outcome = outcome;
          throttle.charge(outcome.rows());
          pause.progressed();
          if (interruptions != earlierInterruptions) {
            sequence.reset(read);
          }
        },
        failure -> {
          count(sequence, -1);
          if (sequence.isReading()) {
            failed(sequence, read, failure);
          }
        });
  }

  private void count(ChunkSequence sequence, int reads) {
    running += reads;
    runningExact += sequence.isExact() ? reads : 0;
  }

  /** On a snapshot thread. */
  private static ChunkRead.Outcome read(Chunk chunk, Chunk.Request request) throws SQLException {
    ChunkBuffer rows = new ChunkBuffer();
    try {
      return new ChunkRead.Outcome(rows, chunk.read(request, rows));
    } catch (OutOfMemoryError e) {
      rows.clear();
      throw RowLimit.outOfMemory("the table " + request.table().label());
    }
  }

  private void failed(ChunkSequence sequence, ChunkRead read, Exception failure) {
    PendingSnapshot snapshot = sequence.snapshot;
    String name = snapshot.table().label();
    if (failure instanceof BrokenTableException broken) {
      journal.breakTable(snapshot.id(), new Breakage(name, broken.getMessage(), true));
    } else if (failure instanceof SnapshotAbortedException) {
      journal.restart(snapshot, String.valueOf(failure.getMessage()));
      pause.start();
    } else {
      pause.after("The table " + name + " could not be copied", failure);
      sequence.reset(read);
      if (sequence.isExact() && ++read.failures >= MOST_FAILURES) {
        Stream.concat(active.stream(), exact.stream())
            .filter(other -> other.isExact() && other.isReading())
            .toList()
            .forEach(other -> journal.restart(other.snapshot, "its database snapshot is gone"));
      }
    }
  }
}
