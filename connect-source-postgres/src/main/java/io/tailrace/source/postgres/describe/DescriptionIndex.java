package io.tailrace.source.postgres.describe;

import io.tailrace.postgres.description.Uncarried;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * What is worth keeping of a set of descriptions, by id. With it, a later reading of the catalog
 * need only describe the objects that have changed.
 */
public final class DescriptionIndex {
  final DependencyGraph graph = new DependencyGraph();
  final Map<String, String> owners = new HashMap<>();
  final Map<String, List<Uncarried.Entry>> leftOut = new HashMap<>();
  final Set<String> ids = new HashSet<>();
  private final Map<String, Long> increments = new HashMap<>();
  private final Map<String, String> textDigests = new HashMap<>();
  private final Map<String, ObjectName> names = new HashMap<>();

  public boolean has(String id) {
    return ids.contains(id);
  }

  /** The id of the table, view or domain that a part belongs to; of any other object, its own. */
  public String subject(String id) {
    return owners.getOrDefault(id, id);
  }

  /** For each sequence, its increment. */
  public Map<String, Long> increments() {
    return increments;
  }

  /** For each enum and composite type, a digest of what shapes the text of its values. */
  public Map<String, String> textDigests() {
    return textDigests;
  }

  /** For each object that a value can name, its name. */
  public Map<String, ObjectName> names() {
    return names;
  }

  /** What {@link StrayByteFilter} has taken out. */
  public List<Uncarried.Entry> leftOut() {
    return leftOut.values().stream().flatMap(List::stream).toList();
  }

  /**
   * The objects whose descriptions may differ after a change to these.
   *
   * @param newCallees whether a function's body may now name an object that is not described
   */
  public Set<String> affectedBy(Set<String> changed, boolean newCallees) {
    Set<String> withParts = new HashSet<>(changed);
    owners.keySet().stream()
        .filter(part -> changed.contains(subject(part)))
        .forEach(withParts::add);
    if (newCallees) {
      withParts.add(DependencyGraph.CALLEES);
    }
    return graph.affectedBy(withParts);
  }

  /** Takes over what an earlier index has, but for what is outdated or no root needs any more. */
  void inherit(DescriptionIndex earlier, Collection<String> roots, Predicate<String> outdated) {
    Set<String> needed = graph.inherit(earlier.graph, roots);
    Predicate<String> kept = outdated.negate().and(needed::contains);
    earlier.ids.stream().filter(kept).forEach(ids::add);
    copy(earlier.owners, owners, kept);
    copy(earlier.leftOut, leftOut, kept);
    copy(earlier.increments, increments, kept);
    copy(earlier.textDigests, textDigests, kept);
    copy(earlier.names, names, kept);
  }

  private static <V> void copy(Map<String, V> from, Map<String, V> to, Predicate<String> kept) {
    from.keySet().stream().filter(kept).forEach(id -> to.computeIfAbsent(id, from::get));
  }
}
