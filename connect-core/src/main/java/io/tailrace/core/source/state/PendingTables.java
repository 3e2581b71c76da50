package io.tailrace.core.source.state;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Position;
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
  /** In the order in which the tables became pending, and so of their retained positions. */
  private final Map<String, PendingSnapshot> byId = new LinkedHashMap<>();

  private final Map<Stage, Set<PendingSnapshot>> byStage = new EnumMap<>(Stage.class);
  private final Map<String, Family> families = new HashMap<>();
  private final Set<Family> readyFamilies = new LinkedHashSet<>();

  private static final class Family {
    final Set<PendingSnapshot> members = new LinkedHashSet<>();
    final Set<PendingSnapshot> unready = new HashSet<>();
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

  /** The first {@link Table#family} whose pending snapshots are all ready; empty if none is. */
  public List<PendingSnapshot> readyFamily() {
    return readyFamilies.isEmpty()
        ? List.of()
        : List.copyOf(readyFamilies.iterator().next().members);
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
  }

  Stream<PendingSnapshot> all() {
    return byId.values().stream();
  }

  /** Where the oldest buffered changes begin; null if no snapshot is pending. */
  @Nullable Position retain() {
    return byId.isEmpty() ? null : byId.values().iterator().next().retain;
  }

  /** Adds an attempt, in place of the table's earlier one. */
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
    snapshot.buffer.close();
    return true;
  }

  private Set<PendingSnapshot> members(Stage stage) {
    return byStage.computeIfAbsent(stage, first -> new LinkedHashSet<>());
  }

  private void index(PendingSnapshot snapshot) {
    members(snapshot.stage).add(snapshot);
    Family family = families.computeIfAbsent(snapshot.table.family(), first -> new Family());
    family.members.add(snapshot);
    if (snapshot.stage != Stage.READY) {
      family.unready.add(snapshot);
    }
    review(family);
  }

  private void unindex(PendingSnapshot snapshot) {
    members(snapshot.stage).remove(snapshot);
    Family family = requireNonNull(families.get(snapshot.table.family()));
    family.members.remove(snapshot);
    family.unready.remove(snapshot);
    if (family.members.isEmpty()) {
      families.remove(snapshot.table.family());
    }
    review(family);
  }

  private void review(Family family) {
    if (family.unready.isEmpty() && !family.members.isEmpty()) {
      readyFamilies.add(family);
    } else {
      readyFamilies.remove(family);
    }
  }
}
