package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.rows.ChunkBuffer;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The tables that are copied from one snapshot. It is announced when the stream has reached its
 * position, so that its descriptions stand in their place; then its parts are read.
 */
public final class SnapshotBatch {
  private final CapturedTables tables;
  private final Journal journal;

  /** Objects that the stream has described meanwhile, and where; empty if at no position. */
  private final Map<String, Optional<Position>> described = new HashMap<>();

  private final Deque<Reading> unread = new ArrayDeque<>();
  private @Nullable Snapshot snapshot;
  private boolean announced;

  /** One table's way through the batch. */
  static final class Reading {
    final PendingSnapshot copy;
    final Table pinned;
    final Deque<Attempt> parts = new ArrayDeque<>();
    int running;
    boolean begun;

    Reading(PendingSnapshot copy, Table pinned) {
      this.copy = copy;
      this.pinned = pinned;
    }
  }

  /** A part to read; a table's first attempt has none yet, and asks the snapshot for them. */
  record Attempt(Reading reading, Snapshot.@Nullable Chunk part, int failures) {}

  SnapshotBatch(CapturedTables tables, Journal journal) {
    this.tables = tables;
    this.journal = journal;
  }

  @Nullable Snapshot snapshot() {
    return snapshot;
  }

  void opened(Snapshot snapshot) {
    this.snapshot = snapshot;
  }

  public boolean isAnnounced() {
    return announced;
  }

  void described(String id, @Nullable Position position) {
    if (!announced) {
      described.put(id, Optional.ofNullable(position));
    }
  }

  /** Whether it has heard of a description from a unit that ends after this position. */
  boolean heardAfter(Position position) {
    return described.values().stream()
        .flatMap(Optional::stream)
        .anyMatch(at -> at.isAfter(position));
  }

  /** Returns whether every table that was asked for is in the snapshot, and can use it. */
  boolean announce() {
    Snapshot opened = requireNonNull(snapshot);
    List<Description> current = new ArrayList<>();
    Set<PendingSnapshot> pinned = new HashSet<>();
    for (Description description : opened.descriptions()) {
      Optional<Position> at = described.get(description.id());
      boolean outdated = at != null && at.map(p -> p.isAfter(opened.position())).orElse(true);
      if (!outdated) {
        current.add(description);
      }
      PendingSnapshot copy = tables.copy(description.id());
      if (description instanceof Table table
          && copy != null
          && equals(copy.batch)
          && !copy.since.isAfter(opened.position())
          && pinned.add(copy)) {
        Reading reading = new Reading(copy, table);
        reading.parts.add(new Attempt(reading, null, 0));
        unread.add(reading);
        copy.table = outdated ? copy.table : table;
      }
    }
    announced = true;
    described.clear();
    if (!pinned.isEmpty()) {
      journal.heartbeat(Duration.ZERO);
      journal.write(new Entry.Describe(current));
    }
    return !release(copy -> !pinned.contains(copy));
  }

  /** Lets the chosen tables that have no rows in the log wait for another batch; true if any. */
  boolean release(Predicate<PendingSnapshot> chosen) {
    List<PendingSnapshot> released =
        tables.copies().stream().filter(copy -> equals(copy.batch)).filter(chosen).toList();
    released.forEach(copy -> copy.batch = null);
    return !released.isEmpty();
  }

  /** The next part to read. Earlier tables go first, so that few copies are open at a time. */
  @Nullable Attempt next() {
    for (Iterator<Reading> each = unread.iterator(); each.hasNext(); ) {
      Reading reading = each.next();
      if (!tables.isCurrent(reading.copy) || reading.copy.copiedAt != null) {
        each.remove();
      } else if (!reading.parts.isEmpty()) {
        reading.running++;
        return reading.parts.remove();
      }
    }
    return null;
  }

  /** The copies whose rows are not all in the log yet. */
  List<PendingSnapshot> unfinished() {
    return unread.stream()
        .map(reading -> reading.copy)
        .filter(copy -> tables.isCurrent(copy) && copy.copiedAt == null)
        .toList();
  }

  /** Puts a piece into the log. Its following parts must have been queued. */
  void deliver(Reading reading, ChunkBuffer piece) {
    Position position = requireNonNull(snapshot).position();
    if (!reading.begun) {
      reading.begun = true;
      journal.write(new Entry.SnapshotBegin(reading.pinned, position));
    }
    piece.drain(journal::write);
    if (reading.running == 0 && reading.parts.isEmpty()) {
      reading.copy.copiedAt = position;
      reading.copy.copied = reading.pinned;
    }
  }
}
