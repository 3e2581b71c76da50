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

  private final Set<String> callers = new HashSet<>();
  private final Set<String> callees = new HashSet<>();

  void add(ObjectFacts facts) {
    uses.put(facts.id(), facts.uses(on -> true));
    includes.put(facts.id(), facts.next());
  }

  void addCaller(String function) {
    callers.add(function);
  }

  void addCallees(Collection<String> ids) {
    callees.addAll(ids);
  }

  /** The objects whose descriptions may differ after a change to these, which are among them. */
  Set<String> affectedBy(Set<String> changed) {
    List<String> direct = new ArrayList<>(changed);
    uses.keySet().stream()
        .filter(id -> uses.getOrDefault(id, List.of()).stream().anyMatch(changed::contains))
        .forEach(direct::add);
    Map<String, List<String>> includers = new HashMap<>();
    Stream.concat(includes.keySet().stream(), Stream.of(CALLEES))
        .forEach(
            id ->
                included(id)
                    .forEach(
                        part ->
                            includers.computeIfAbsent(part, first -> new ArrayList<>()).add(id)));
    return closure(direct, id -> includers.getOrDefault(id, List.of()).stream());
  }

  /**
   * Adds an earlier graph's edges of the objects that this lacks, and returns all that the roots
   * include.
   */
  Set<String> inherit(DependencyGraph earlier, Collection<String> roots) {
    earlier.uses.forEach(uses::putIfAbsent);
    earlier.includes.forEach(includes::putIfAbsent);
    callers.addAll(earlier.callers);
    callees.addAll(earlier.callees);
    Set<String> needed = closure(roots, this::included);
    Stream.of(uses.keySet(), includes.keySet(), callers, callees)
        .forEach(ids -> ids.retainAll(needed));
    return needed;
  }

  private Stream<String> included(String id) {
    return Stream.concat(
        (id.equals(CALLEES) ? callees : includes.getOrDefault(id, List.of())).stream(),
        callers.contains(id) ? Stream.of(CALLEES) : Stream.empty());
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
