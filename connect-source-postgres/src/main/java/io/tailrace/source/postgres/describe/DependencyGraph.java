package io.tailrace.source.postgres.describe;

import io.tailrace.source.postgres.catalog.ObjectFacts;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Which objects each description is made from, by id. */
final class DependencyGraph {
  /** Stands for all that function bodies name: the catalog does not say which body needs which. */
  static final String CALLEES = "callees";

  /** For each object, those whose names its text may spell out. */
  private final Map<String, List<String>> uses = new HashMap<>();

  /** For each object, those that are read and described along with it. */
  private final Map<String, List<String>> includes = new HashMap<>();

  void add(ObjectFacts facts) {
    uses.put(facts.id(), facts.uses(on -> true));
    includes.putIfAbsent(facts.id(), facts.next());
    // Described this time or not, since these edges replace those of an earlier graph.
    if (facts.isCaller()) {
      include(facts.id(), List.of(CALLEES));
    }
  }

  /** For the edges to and from {@link #CALLEES}. */
  void include(String id, List<String> more) {
    includes.put(id, Stream.concat(included(id), more.stream()).distinct().toList());
  }

  /** The objects whose descriptions may differ after a change to these, which are among them. */
  Set<String> affectedBy(Set<String> changed) {
    List<String> direct = new ArrayList<>(changed);
    uses.forEach(
        (id, used) -> {
          if (used.stream().anyMatch(changed::contains)) {
            direct.add(id);
          }
        });
    Map<String, List<String>> includers = new HashMap<>();
    includes.forEach(
        (id, parts) ->
            parts.forEach(
                part -> includers.computeIfAbsent(part, first -> new ArrayList<>()).add(id)));
    return closure(direct, id -> includers.getOrDefault(id, List.of()).stream());
  }

  /**
   * Adds an earlier graph's edges of the objects that this lacks, and returns all that the roots
   * include.
   */
  Set<String> inherit(DependencyGraph earlier, Collection<String> roots) {
    earlier.uses.forEach(uses::putIfAbsent);
    earlier.includes.forEach(includes::putIfAbsent);
    include(CALLEES, earlier.included(CALLEES).toList());
    Set<String> needed = closure(roots, this::included);
    uses.keySet().retainAll(needed);
    includes.keySet().retainAll(needed);
    return needed;
  }

  private Stream<String> included(String id) {
    return includes.getOrDefault(id, List.of()).stream();
  }

  /** The given ids, and all that can be reached from them. */
  static Set<String> closure(Collection<String> start, Function<String, Stream<String>> next) {
    Set<String> reached = new HashSet<>(start);
    for (Deque<String> todo = new ArrayDeque<>(reached); !todo.isEmpty(); ) {
      next.apply(todo.pop()).filter(reached::add).forEach(todo::add);
    }
    return reached;
  }
}
