package io.tailrace.core.source.state;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Source;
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
 * Tells which families have to be copied again as a whole. A target routes the rows of some
 * partitions through a table above them ({@link Source#routingRoot}), and then cannot tell which
 * partition of the source a row came from. So either all partitions under such a root are finished
 * or none is, and whatever befalls only some of them costs a copy of all.
 */
public final class RoutedPartitions {
  private final CapturedTables tables;

  /** The partitions of the families that were created in this run and have had no row yet. */
  private final Map<String, String> unwritten = new HashMap<>();

  public RoutedPartitions(CapturedTables tables) {
    this.tables = tables;
  }

  public void written(String table) {
    String root = unwritten.get(table);
    if (root != null) {
      tables.streamingUnder(root).forEach(unwritten::remove);
    }
  }

  public void unitAborted() {
    unwritten.clear();
  }

  /** Whether a new table needs no copy: no row of its relatives can belong in it on the target. */
  public boolean admit(Table created) {
    Optional<String> root = tables.rootOf(created.fingerprint());
    if (root.isEmpty()) {
      return true;
    }
    Set<String> relatives = tables.streamingUnder(root.get());
    boolean empty =
        relatives.isEmpty()
            ? tables.copies().stream()
                .noneMatch(copy -> root.equals(tables.rootOf(copy.table.fingerprint())))
            : unwritten.containsKey(relatives.iterator().next());
    if (empty) {
      unwritten.put(created.id(), root.get());
    }
    return empty;
  }

  /** The finished tables that share a root with this one, or did until it was so described. */
  public Set<String> relatives(Table table) {
    Set<String> relatives =
        release(Stream.concat(root(table.id()), tables.rootOf(table.fingerprint()).stream()));
    relatives.remove(table.id());
    return relatives;
  }

  /** The finished tables that share a root with one of these, unless those are all of them. */
  public Set<String> partlyAmong(Collection<String> some) {
    Set<String> given = new HashSet<>(some);
    return release(
        some.stream()
            .flatMap(this::root)
            .distinct()
            .filter(root -> !given.containsAll(tables.streamingUnder(root))));
  }

  /** The finished tables that stay, of the families that a partition leaves or joins. */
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
        Optional<String> now = tables.rootOf(table.fingerprint());
        if (tables.copy(id) != null) {
          now.ifPresent(roots::add);
        } else if (tables.fingerprint(id) != null && !now.equals(root(id).findAny())) {
          Stream.concat(root(id), now.stream()).forEach(roots::add);
          regrouped.add(id);
        }
      }
    }
    regrouped.addAll(release(roots.stream()));
    regrouped.removeAll(dropped);
    return regrouped;
  }

  private Set<String> release(Stream<String> roots) {
    Set<String> members = new TreeSet<>();
    roots.forEach(root -> members.addAll(tables.streamingUnder(root)));
    members.forEach(unwritten::remove);
    return members;
  }

  private Stream<String> root(String finished) {
    return Stream.ofNullable(tables.fingerprint(finished))
        .flatMap(fingerprint -> tables.rootOf(fingerprint).stream());
  }
}
