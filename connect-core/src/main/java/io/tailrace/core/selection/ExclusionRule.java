package io.tailrace.core.selection;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.tailrace.core.selection.SourceRelation.Name;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One rule of {@code tables.exclude} or {@code columns.exclude}, with the objects that it has
 * matched. It holds on to them by id, since sightings come out of order: a stream replays old names
 * while the catalog shows new ones. So a name outlives its object only once that is known to be
 * gone.
 */
final class ExclusionRule {
  /** The column id that stands for the table itself. */
  static final int TABLE = 0;

  private static final Logger LOG = LoggerFactory.getLogger(ExclusionRule.class);

  private final NamePattern pattern;
  private final Map<String, Set<Integer>> objects = new TreeMap<>();
  private final Map<String, Map<Integer, List<String>>> renamed = new TreeMap<>();
  private final Set<List<String>> retired = new HashSet<>();
  private boolean matched;
  private long changes;
  private long renames;

  /**
   * The stored form.
   *
   * @param objects the ids of the columns, by the id of their table
   * @param renamed the present names of those that the pattern does not name
   * @param retired the last names of those that are gone. A rebuilt table takes such a name
   */
  @JsonInclude(JsonInclude.Include.NON_EMPTY)
  record Stored(
      @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, Set<Integer>> objects,
      @JsonSetter(nulls = Nulls.AS_EMPTY) Map<String, Map<Integer, List<String>>> renamed,
      @JsonSetter(nulls = Nulls.AS_EMPTY) Set<List<String>> retired) {}

  ExclusionRule(NamePattern pattern) {
    this.pattern = pattern;
  }

  NamePattern pattern() {
    return pattern;
  }

  boolean hasMatched() {
    return matched;
  }

  void markMatched() {
    changes += matched ? 0 : 1;
    matched = true;
  }

  /** Moves whenever the stored form does. */
  long changes() {
    return changes + renames;
  }

  /** Moves whenever the names that it holds do. */
  long renames() {
    return renames;
  }

  Set<String> tables() {
    return objects.keySet();
  }

  boolean holds(String table, int column) {
    return held(table).contains(column);
  }

  Set<Integer> held(String table) {
    return objects.getOrDefault(table, Set.of());
  }

  /** The names that it excludes beyond its pattern. */
  Stream<List<String>> names() {
    return Stream.concat(
        retired.stream(), renamed.values().stream().flatMap(names -> names.values().stream()));
  }

  /**
   * Ancestors must have been seen first.
   *
   * @param gone it has been dropped since, so its names may be others' by now
   */
  void observe(SourceRelation relation, boolean gone) {
    Name self = relation.name();
    if (pattern.parts().size() == 2) {
      List<Name> parents = relation.partition() ? relation.ancestors() : List.of();
      boolean covered =
          covers(self) || parents.stream().anyMatch(it -> covers(it) || holds(it.id(), TABLE));
      if (covered || holds(self.id(), TABLE)) {
        follow(self.id(), TABLE, covered || gone, nameOf(self));
      }
      return;
    }
    retire(self.id(), relation.columns().keySet());
    relation.columns().forEach((id, column) -> observe(relation, id, column, gone));
  }

  private void observe(SourceRelation relation, int id, String column, boolean gone) {
    Name self = relation.name();
    boolean covered =
        covers(self, column)
            || relation.ancestors().stream()
                .anyMatch(it -> covers(it, column) || hasRenamedTo(it, column));
    // A table that has had a match stays the rule's table, whatever it is called.
    if (covered
        || holds(self.id(), id)
        || (objects.containsKey(self.id()) && pattern.parts().get(2).matcher(column).matches())) {
      follow(self.id(), id, covered || gone, nameOf(self, column));
    }
  }

  private boolean covers(Name table, String... column) {
    List<String> name = nameOf(table, column);
    return pattern.matches(name.toArray(String[]::new)) || retired.contains(name);
  }

  private boolean hasRenamedTo(Name table, String column) {
    return renamed.getOrDefault(table.id(), Map.of()).values().stream()
        .anyMatch(name -> name.get(2).equals(column));
  }

  /** Holds on to an object, and to its name unless the id alone will do. */
  private void follow(String table, int column, boolean byIdAlone, List<String> name) {
    markMatched();
    if (objects.computeIfAbsent(table, id -> new TreeSet<>()).add(column)) {
      changes++;
    }
    Map<Integer, List<String>> names = renamed.computeIfAbsent(table, id -> new TreeMap<>());
    List<String> before = byIdAlone ? names.remove(column) : names.put(column, name);
    if (!Objects.equals(before, byIdAlone ? null : name)) {
      renames++;
      if (!byIdAlone) {
        LOG.warn(
            "{} is left out, because '{}' excluded it under an earlier name. To mirror it, remove"
                + " or replace that rule",
            String.join(".", name),
            pattern.text());
      }
    }
    if (names.isEmpty()) {
      renamed.remove(table);
    }
  }

  /** The table's columns are gone but for these, and so is the table if there are none. */
  void retire(String table, Collection<Integer> remaining) {
    Map<Integer, List<String>> names = renamed.getOrDefault(table, Map.of());
    for (int column : List.copyOf(names.keySet())) {
      if (!remaining.contains(column)) {
        retired.add(names.remove(column));
        renames++;
      }
    }
    if (names.isEmpty()) {
      renamed.remove(table);
    }
  }

  /** No sighting of the table can come any more, or its id means another one. */
  void forget(String table) {
    retire(table, Set.of());
    changes += objects.remove(table) == null ? 0 : 1;
  }

  Stored stored() {
    return new Stored(objects, renamed, retired);
  }

  void restore(Stored stored) {
    markMatched();
    stored
        .objects()
        .forEach((table, ids) -> objects.computeIfAbsent(table, id -> new TreeSet<>()).addAll(ids));
    stored
        .renamed()
        .forEach((table, it) -> renamed.computeIfAbsent(table, id -> new TreeMap<>()).putAll(it));
    retired.addAll(stored.retired());
    renames++;
  }

  private static List<String> nameOf(Name table, String... column) {
    List<String> name = new ArrayList<>(List.of(table.schema(), table.table()));
    name.addAll(List.of(column));
    return name;
  }
}
