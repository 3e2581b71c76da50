package io.tailrace.core.source.state;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Tells which partitions need a new snapshot together. A target routes the rows of some partitions
 * through a table above them ({@code Source.routingRoot}), and then cannot tell which partition of
 * the source a row came from. So either all partitions under such a root are streaming or none is,
 * and what affects only some of them costs a snapshot of all.
 */
public final class RoutedPartitions {
  private final CapturedTables tables;

  /** The partitions, with their roots, of roots that this run has created and not written to. */
  private final Map<String, String> unwritten = new HashMap<>();

  public RoutedPartitions(CapturedTables tables) {
    this.tables = tables;
  }

  /** The table has had a change. */
  public void written(String table) {
    String root = unwritten.get(table);
    if (root != null) {
      tables.streamingUnder(root).forEach(unwritten::remove);
    }
  }

  public void rolledBack() {
    unwritten.clear();
  }

  /** Whether a new table needs no snapshot: no row of its siblings can belong in it on a target. */
  public boolean admit(Table created) {
    Optional<String> root = rootOf(created);
    if (root.isEmpty()) {
      return true;
    }
    Set<String> siblings = tables.streamingUnder(root.get());
    boolean empty =
        siblings.isEmpty()
            ? tables.pending().all().noneMatch(snapshot -> root.equals(rootOf(snapshot.table)))
            : unwritten.containsKey(siblings.iterator().next());
    if (empty) {
      unwritten.put(created.id(), root.get());
    }
    return empty;
  }

  /** The streaming tables that share a root with this one, before or after this description. */
  public Set<String> siblings(Table table) {
    Set<String> siblings = release(Stream.concat(root(table.id()), rootOf(table).stream()));
    siblings.remove(table.id());
    return siblings;
  }

  /** The streaming tables under each root of which some partitions are given, but not all. */
  public Set<String> partlyAmong(Collection<String> some) {
    Set<String> given = new HashSet<>(some);
    return release(
        some.stream()
            .flatMap(this::root)
            .distinct()
            .filter(root -> !given.containsAll(tables.streamingUnder(root))));
  }

  /** The streaming tables that remain under each root that a partition leaves or joins. */
  public Set<String> regroupedBy(List<? extends Description> descriptions) {
    Set<String> regrouped = new TreeSet<>();
    Set<String> dropped = new HashSet<>();
    Set<String> roots = new HashSet<>();
    for (Description description : descriptions) {
      String id = description.id();
      if (description instanceof Description.Dropped) {
        dropped.add(id);
        root(id).forEach(roots::add);
      } else if (description instanceof Table table) {
        Optional<String> now = rootOf(table);
        if (tables.pending().get(id) != null) {
          now.ifPresent(roots::add);
        } else if (tables.isStreaming(id) && !now.equals(root(id).findAny())) {
          Stream.concat(root(id), now.stream()).forEach(roots::add);
          regrouped.add(id);
        }
      }
    }
    regrouped.addAll(release(roots.stream()));
    regrouped.removeAll(dropped);
    return regrouped;
  }

  /** The streaming tables under these roots, which the caller is about to make pending. */
  private Set<String> release(Stream<String> roots) {
    Set<String> members = new TreeSet<>();
    roots.forEach(root -> members.addAll(tables.streamingUnder(root)));
    members.forEach(unwritten::remove);
    return members;
  }

  private Optional<String> rootOf(Table table) {
    return tables.rootOf(table.fingerprint());
  }

  private Stream<String> root(String streaming) {
    return Stream.ofNullable(tables.fingerprint(streaming))
        .flatMap(fingerprint -> tables.rootOf(fingerprint).stream());
  }
}
