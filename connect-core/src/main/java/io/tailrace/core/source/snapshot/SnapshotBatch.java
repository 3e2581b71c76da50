package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The tables that one database snapshot describes. Its descriptions enter the log when the stream
 * has reached its position, so that they stand in order with the stream's.
 */
final class SnapshotBatch {
  private final PendingTables pending;
  private final Journal journal;

  /** Objects that the stream has described meanwhile, and where; empty if between transactions. */
  private final Map<String, Optional<Position>> described = new HashMap<>();

  /** The version of the selection's rule matches when the batch was requested. */
  final long matchesVersion;

  final Instant requestedAt;

  /** Null until the database has given it. */
  @Nullable Snapshot snapshot;

  boolean announced;

  SnapshotBatch(PendingTables pending, Journal journal, long matchesVersion, Instant requestedAt) {
    this.pending = pending;
    this.journal = journal;
    this.matchesVersion = matchesVersion;
    this.requestedAt = requestedAt;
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

  /**
   * Writes the descriptions, begins the exact snapshots and queues the others. Tables that the
   * database snapshot lacks or is too old for stay requested.
   */
  void announce(ChunkScheduler chunks) {
    Snapshot opened = requireNonNull(snapshot);
    List<Description> current = new ArrayList<>();
    Map<PendingSnapshot, Chunk> exact = new LinkedHashMap<>();
    boolean any = false;
    for (Description description : opened.descriptions()) {
      Optional<Position> at = described.get(description.id());
      if (at == null || at.filter(position -> !position.isAfter(opened.position())).isPresent()) {
        current.add(description);
      }
      PendingSnapshot requested = pending.get(description.id());
      if (description instanceof Table table && requested != null && serves(requested, table)) {
        any = true;
        pending.redescribe(requested, table);
        pending.move(requested, Stage.QUEUED);
        opened.exactScan(table).ifPresent(first -> exact.put(requested, first));
      }
    }
    announced = true;
    described.clear();
    if (any) {
      journal.heartbeat(Duration.ZERO);
      journal.write(new Entry.Describe(current));
    }
    exact.forEach((requested, first) -> chunks.beginExact(requested, opened.position(), first));
  }

  private boolean serves(PendingSnapshot requested, Table table) {
    Snapshot opened = requireNonNull(snapshot);
    if (requested.stage() != Stage.REQUESTED || requested.since.isAfter(opened.position())) {
      return false;
    }
    requested.exact = opened.exactScan(table).isPresent();
    return !requested.exact
        || requested.missed == null
        || !requested.missed.isAfter(opened.position());
  }
}
