package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.rows.ChunkBuffer;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The tables that are read from one database snapshot. Its descriptions enter the log when the
 * stream has reached its position, so that they stand in order with the stream's. Then its chunks
 * are read.
 */
final class SnapshotBatch {
  private final PendingTables pending;
  private final Journal journal;

  /** Objects that the stream has described meanwhile, and where; empty if between transactions. */
  private final Map<String, Optional<Position>> described = new HashMap<>();

  private final Deque<TableRead> unread = new ArrayDeque<>();

  /** The version of the selection's rule matches when the batch was requested. */
  final long matchesVersion;

  /** Null until the database has given it. */
  @Nullable Snapshot snapshot;

  boolean announced;

  /** The chunks of one table that wait or are being read. */
  static final class TableRead {
    final PendingSnapshot pending;
    final Table table;
    final Deque<ChunkRead> chunks = new ArrayDeque<>();
    int running;
    boolean begun;

    TableRead(PendingSnapshot pending, Table table) {
      this.pending = pending;
      this.table = table;
      chunks.add(new ChunkRead(this, null, 0));
    }
  }

  /** A chunk to read. A table's first has none yet, and asks the snapshot for the chunks. */
  record ChunkRead(TableRead of, Snapshot.@Nullable Chunk chunk, int failures) {}

  SnapshotBatch(PendingTables pending, Journal journal, long matchesVersion) {
    this.pending = pending;
    this.journal = journal;
    this.matchesVersion = matchesVersion;
  }

  void described(String id, @Nullable Position position) {
    if (!announced) {
      described.put(id, Optional.ofNullable(position));
    }
  }

  /** Whether it has noted a description from a transaction that ends after this position. */
  boolean hasDescriptionAfter(Position position) {
    return described.values().stream()
        .flatMap(Optional::stream)
        .anyMatch(at -> at.isAfter(position));
  }

  /** Writes the descriptions. Tables that the snapshot lacks or is too old for stay requested. */
  void announce() {
    Snapshot opened = requireNonNull(snapshot);
    List<Description> current = new ArrayList<>();
    for (Description description : opened.descriptions()) {
      Optional<Position> at = described.get(description.id());
      boolean outdated = at != null && at.map(p -> p.isAfter(opened.position())).orElse(true);
      if (!outdated) {
        current.add(description);
      }
      PendingSnapshot requested = pending.get(description.id());
      if (description instanceof Table table
          && requested != null
          && requested.stage() == Stage.REQUESTED
          && !requested.since.isAfter(opened.position())) {
        requested.begin = new Entry.SnapshotBegin(table, opened.position());
        pending.move(requested, Stage.READING);
        unread.add(new TableRead(requested, table));
        if (!outdated) {
          pending.redescribe(requested, table);
        }
      }
    }
    announced = true;
    described.clear();
    if (!unread.isEmpty()) {
      journal.heartbeat(Duration.ZERO);
      journal.write(new Entry.Describe(current));
    }
  }

  /** The next chunk to read. Earlier tables go first, so that a target has few staging tables. */
  @Nullable ChunkRead next() {
    for (Iterator<TableRead> each = unread.iterator(); each.hasNext(); ) {
      TableRead read = each.next();
      if (read.pending.stage() != Stage.READING) {
        each.remove();
      } else if (!read.chunks.isEmpty()) {
        read.running++;
        return read.chunks.remove();
      }
    }
    return null;
  }

  /** Writes a chunk's rows to the log. The chunks that follow it must have been queued. */
  void write(TableRead read, ChunkBuffer rows) {
    if (!read.begun) {
      read.begun = true;
      journal.write(requireNonNull(read.pending.begin));
    }
    rows.drain(journal::write);
    if (read.running == 0 && read.chunks.isEmpty()) {
      pending.move(read.pending, Stage.READ);
    }
  }
}
