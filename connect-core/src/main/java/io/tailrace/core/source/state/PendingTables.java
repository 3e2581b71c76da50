package io.tailrace.core.source.state;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pending snapshots by table, by stage and by family, so that no step has to scan them all. */
public final class PendingTables {
  /** Their share of an offset, and of a run's first frame. Any more start over after a crash. */
  private static final int MOST_STORED = 1500;

  private final Map<String, PendingSnapshot> byId = new LinkedHashMap<>();
  private final Set<String> resumables = new LinkedHashSet<>();

  // What an offset has of the resumable snapshots.
  private final VersionedMap<String> storedFingerprints = new VersionedMap<>();
  private final VersionedMap<SnapshotOffset> stored = new VersionedMap<>();

  private final Map<Stage, Set<PendingSnapshot>> byStage = new EnumMap<>(Stage.class);
  private final Map<String, Family> families = new HashMap<>();
  private final Set<Family> settledFamilies = new LinkedHashSet<>();

  private static final class Family {
    final Set<PendingSnapshot> members = new LinkedHashSet<>();
    final Set<PendingSnapshot> unsettled = new HashSet<>();
  }

  public @Nullable PendingSnapshot get(String table) {
    return byId.get(table);
  }

  /** A live view. */
  public Set<String> ids() {
    return Collections.unmodifiableSet(byId.keySet());
  }

  /** A live view, in the order in which they reached the stage. */
  public Set<PendingSnapshot> in(Stage stage) {
    return Collections.unmodifiableSet(members(stage));
  }

  /** Each {@link Table#family} whose pending snapshots have all settled. */
  public List<List<PendingSnapshot>> settledFamilies() {
    return settledFamilies.stream().map(family -> List.copyOf(family.members)).toList();
  }

  /** The table is read from here on, and its changes follow as if it were streaming. */
  public void begin(PendingSnapshot snapshot, ResumableSnapshot resumable) {
    snapshot.resumable = resumable;
    resumables.add(snapshot.id());
    move(snapshot, Stage.READING);
    store(snapshot);
  }

  /**
   * Has the next offset resume a snapshot after this chunk.
   *
   * @param cursor null if it is the last
   */
  public void reached(PendingSnapshot snapshot, ChunkId chunk, @Nullable String cursor) {
    ResumableSnapshot resumable = requireNonNull(snapshot.resumable);
    if (resumable.chunk != null || stored.keys().size() < MOST_STORED) {
      resumable.chunk = chunk;
      resumable.cursor = cursor;
      store(snapshot);
    }
  }

  public void move(PendingSnapshot snapshot, Stage stage) {
    unindex(snapshot);
    snapshot.stage = stage;
    index(snapshot);
  }

  public void moveAll(Stage from, Stage to) {
    List.copyOf(members(from)).forEach(snapshot -> move(snapshot, to));
  }

  public void redescribe(PendingSnapshot snapshot, Table table) {
    unindex(snapshot);
    snapshot.table = table;
    index(snapshot);
    if (snapshot.resumable != null) {
      snapshot.resumable.fingerprint = table.fingerprint();
      store(snapshot);
    }
  }

  Stream<PendingSnapshot> all() {
    return byId.values().stream();
  }

  /** The ids of the tables whose resumable snapshot has begun: a live view. */
  Set<String> resumables() {
    return Collections.unmodifiableSet(resumables);
  }

  Map<String, String> storedFingerprints() {
    return storedFingerprints.version();
  }

  Map<String, SnapshotOffset> stored() {
    return stored.version();
  }

  boolean hasStored() {
    return !stored.keys().isEmpty();
  }

  /** Adds a snapshot, in place of the table's earlier one. */
  void put(PendingSnapshot snapshot) {
    discard(byId.put(snapshot.id(), snapshot));
    index(snapshot);
  }

  /** Returns whether the table had a pending snapshot. */
  boolean remove(String table) {
    return discard(byId.remove(table));
  }

  private boolean discard(@Nullable PendingSnapshot snapshot) {
    if (snapshot == null) {
      return false;
    }
    unindex(snapshot);
    snapshot.stage = Stage.OVER;
    resumables.remove(snapshot.id());
    storedFingerprints.remove(snapshot.id());
    stored.remove(snapshot.id());
    return true;
  }

  private void store(PendingSnapshot snapshot) {
    ResumableSnapshot resumable = requireNonNull(snapshot.resumable);
    if (resumable.chunk != null) {
      storedFingerprints.put(snapshot.id(), resumable.fingerprint);
      stored.put(snapshot.id(), resumable.toOffset(snapshot.table));
    }
  }

  private Set<PendingSnapshot> members(Stage stage) {
    return byStage.computeIfAbsent(stage, first -> new LinkedHashSet<>());
  }

  private void index(PendingSnapshot snapshot) {
    members(snapshot.stage).add(snapshot);
    Family family = families.computeIfAbsent(snapshot.table.family(), first -> new Family());
    family.members.add(snapshot);
    if (snapshot.stage != Stage.SETTLED) {
      family.unsettled.add(snapshot);
    }
    review(family);
  }

  private void unindex(PendingSnapshot snapshot) {
    members(snapshot.stage).remove(snapshot);
    Family family = requireNonNull(families.get(snapshot.table.family()));
    family.members.remove(snapshot);
    family.unsettled.remove(snapshot);
    if (family.members.isEmpty()) {
      families.remove(snapshot.table.family());
    }
    review(family);
  }

  private void review(Family family) {
    if (family.unsettled.isEmpty() && !family.members.isEmpty()) {
      settledFamilies.add(family);
    } else {
      settledFamilies.remove(family);
    }
  }
}
