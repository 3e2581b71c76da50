package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.ChunkLocation;
import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.rows.ChunkBuffer;
import io.tailrace.core.source.state.ChangedKeys;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import io.tailrace.core.source.state.ResumableSnapshot;
import io.tailrace.core.source.state.RowKeys;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the chunks of one table into the log in the table's order, however their reads end. So one
 * cursor says what a restart has left to read.
 */
final class ChunkSequence {
  final PendingSnapshot snapshot;
  private final PendingTables pending;
  private final Journal journal;
  private final Table shape;
  private final String id;
  private final String attempt;

  /** The chunks that are known and not sent, in order. */
  private final List<ChunkRead> line = new ArrayList<>();

  /** Those that are sent, and that the log names once Kafka has them. */
  private final Deque<Sent> unnamed = new ArrayDeque<>();

  private long named;
  private boolean several;

  /** Whether the stream has passed a head after each chunk so far. */
  private boolean passed = true;

  private record Sent(
      long rows,
      @Nullable Double fraction,
      @Nullable String cursor,
      @Nullable CompletableFuture<ChunkLocation> location) {}

  /**
   * @param first null if a resumed snapshot has none left
   */
  ChunkSequence(
      PendingSnapshot snapshot,
      PendingTables pending,
      Journal journal,
      String id,
      @Nullable Chunk first) {
    ResumableSnapshot resumable = snapshot.resumable();
    this.snapshot = snapshot;
    this.pending = pending;
    this.journal = journal;
    this.shape = resumable == null ? snapshot.table() : resumable.shape;
    this.id = id;
    this.several = resumable != null && resumable.resumed;
    this.attempt = several ? newId() : id;
    if (first != null) {
      line.add(new ChunkRead(first));
    }
  }

  /** Short, since offsets hold many. It need only differ from the table's other ids. */
  static String newId() {
    return Fingerprint.of(UUID.randomUUID());
  }

  boolean isExact() {
    return snapshot.resumable() == null;
  }

  /** False once all chunks are in the log, or the snapshot is void. */
  boolean isReading() {
    return snapshot.stage() == Stage.READING;
  }

  Stream<ChunkRead> started() {
    return line.stream().filter(read -> read.request != null);
  }

  Optional<ChunkRead> unread() {
    return line.stream().filter(read -> read.request == null).findFirst();
  }

  /** Whether chunks that have been read are waiting for an earlier one that has not been begun. */
  boolean isHeldUp() {
    return line.size() > 1 && line.get(0).request == null && started().findAny().isPresent();
  }

  boolean awaitsStream() {
    return !line.isEmpty() && line.get(0).outcome != null;
  }

  Chunk.Request start(ChunkRead read, long size, int threads, Instant now) {
    if (!read.followed) {
      read.followed = true;
      read.chunk.next().ifPresent(next -> line.add(line.indexOf(read) + 1, new ChunkRead(next)));
    }
    ResumableSnapshot resumable = snapshot.resumable();
    boolean interleaved = resumable != null && journal.encoder().interleavesSnapshots();
    if (resumable != null && interleaved) {
      read.changed = new ChangedKeys(threads);
      resumable.watchers.add(read.changed);
    }
    read.began = now;
    read.request =
        new Chunk.Request(interleaved ? snapshot.table() : shape, journal.position(), size);
    return read.request;
  }

  /** Has the chunk read again. */
  void reset(ChunkRead read) {
    stopWatching(read);
    read.request = null;
    read.outcome = null;
  }

  /**
   * Takes the first chunk out of line, if it has been read and the stream has passed its head.
   * Whatever could have spoiled its rows has then arrived, and has voided the snapshot.
   */
  Optional<ChunkRead.Outcome> take() {
    ChunkRead read = line.isEmpty() ? null : line.get(0);
    ChunkRead.Outcome outcome = read == null ? null : read.outcome;
    Position head = outcome == null ? null : outcome.result().head();
    if (read == null || outcome == null || (head != null && head.isAfter(journal.position()))) {
      return Optional.empty();
    }
    ChunkBuffer rows = read.changed == null ? outcome.rows() : unchanged(read, outcome.rows());
    if (rows == null) {
      reset(read);
      return Optional.empty();
    }
    stopWatching(read);
    line.remove(0);
    Optional.ofNullable(outcome.result().rest()).ifPresent(it -> line.add(0, new ChunkRead(it)));
    passed &= head != null;
    several |= !line.isEmpty();
    return Optional.of(new ChunkRead.Outcome(rows, outcome.result()));
  }

  /** Sends what {@link #take} has just given. A table of one chunk is not worth a detour. */
  void send(ChunkRead.Outcome taken, SnapshotJobs jobs) {
    List<Entry.SnapshotRows> rows = taken.rows().entries();
    CompletableFuture<ChunkLocation> location =
        several ? journal.encoder().sendBeside(rows).orElse(null) : null;
    if (location == null) {
      rows.forEach(journal::write);
    } else {
      jobs.wakeAfter(location);
    }
    String cursor = line.isEmpty() ? null : line.get(0).chunk.cursor();
    Double fraction = line.isEmpty() ? Double.valueOf(1) : taken.result().fraction();
    unnamed.add(new Sent(taken.rows().count(), fraction, cursor, location));
  }

  /** Names the chunks that Kafka has, and after the last moves the snapshot on. */
  void name() {
    for (Sent sent = unnamed.peek(); sent != null; sent = unnamed.peek()) {
      CompletableFuture<ChunkLocation> location = sent.location();
      if (location != null && !location.isDone()) {
        return;
      }
      unnamed.remove();
      ChunkId chunk = new ChunkId(id, attempt, ++named);
      // One chunk is read again sooner than it is looked after.
      if (!isExact() && (named > 1 || !attempt.equals(id))) {
        pending.reached(snapshot, chunk, sent.cursor());
      }
      journal.write(
          new Entry.SnapshotChunk(
              snapshot.id(),
              chunk,
              sent.rows(),
              sent.fraction(),
              location == null ? null : location.join()));
    }
    if (line.isEmpty()) {
      snapshot.head = passed ? journal.position() : null;
      pending.move(snapshot, passed ? Stage.AWAITING_STREAM : Stage.READ);
    }
  }

  /** The rows that no change has overtaken. Null if that is unknown, or their shape is outdated. */
  private @Nullable ChunkBuffer unchanged(ChunkRead read, ChunkBuffer rows) {
    ChangedKeys changed = requireNonNull(read.changed);
    Table asked = requireNonNull(read.request).table();
    if (!changed.isComplete() || !asked.layout().equals(snapshot.table().layout())) {
      return null;
    }
    Layout layout = rows.layout();
    if (layout == null || changed.isEmpty()) {
      return rows;
    }
    RowKeys keys = requireNonNull(snapshot.resumable()).keysOf(layout, asked);
    if (keys == null) {
      journal.restart(snapshot, "its rows go by another key now");
      return null;
    }
    ChunkBuffer left = new ChunkBuffer();
    rows.rows()
        .filter(row -> !changed.contains(keys.textOf(row)))
        .forEach(row -> left.add(layout, row));
    return left;
  }

  private void stopWatching(ChunkRead read) {
    if (read.changed != null) {
      requireNonNull(snapshot.resumable()).watchers.remove(read.changed);
      read.changed = null;
    }
  }
}
