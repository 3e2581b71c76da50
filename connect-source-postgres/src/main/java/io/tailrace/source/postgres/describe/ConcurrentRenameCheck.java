package io.tailrace.source.postgres.describe;

import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Which descriptions may spell out which objects' names. The server writes expressions, definitions
 * and types with today's names, whatever the snapshot. After a rename, such a text means nothing in
 * the catalog that the snapshot sees, or another column.
 */
final class ConcurrentRenameCheck {
  private static final String SUPERSEDED = Sql.query(ConcurrentRenameCheck.class, "superseded");

  /** Stands for all that bodies name. The catalog does not say which function needs which. */
  private static final String CALLEES = "callees";

  /** For each object, those that depend on it. */
  private final Map<String, List<String>> dependents = new HashMap<>();

  /** For each object, those that are not described without it. */
  private final Map<String, List<String>> wholes = new HashMap<>();

  void add(ObjectFacts facts) {
    facts.uses(on -> true).forEach(used -> link(dependents, used, facts.id()));
    facts.next().forEach(next -> link(wholes, next, facts.id()));
  }

  void addCaller(String function) {
    link(wholes, CALLEES, function);
  }

  void addCallee(String id) {
    link(wholes, id, CALLEES);
  }

  private static void link(Map<String, List<String>> links, String from, String to) {
    links.computeIfAbsent(from, first -> new ArrayList<>()).add(to);
  }

  /** The ids of the objects that may have been renamed or dropped since the snapshot. */
  static Set<String> superseded(Connection inSnapshot) throws SQLException {
    return new HashSet<>(Sql.column(inSnapshot, SUPERSEDED));
  }

  /** The ids whose texts may be newer than the snapshot. Ask after the last text has been read. */
  Set<String> aheadOf(Connection inSnapshot) throws SQLException {
    Deque<String> todo = new ArrayDeque<>();
    for (String id : superseded(inSnapshot)) {
      todo.add(id);
      todo.addAll(dependents.getOrDefault(id, List.of()));
    }
    Set<String> ahead = new HashSet<>();
    while (!todo.isEmpty()) {
      String id = todo.pop();
      if (ahead.add(id)) {
        todo.addAll(wholes.getOrDefault(id, List.of()));
      }
    }
    return ahead;
  }
}
