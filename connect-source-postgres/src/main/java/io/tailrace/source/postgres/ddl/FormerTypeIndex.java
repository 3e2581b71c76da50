package io.tailrace.source.postgres.ddl;

import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.describe.TableOutline;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The types that tables have had while their snapshots were pending. A backfill goes through its
 * table's definitions later than the stream does, and cannot once the type of one of their columns
 * has been dropped.
 */
final class FormerTypeIndex {
  private final Map<String, Set<String>> byTable = new HashMap<>();

  /** Before a table's outline gives way to another. */
  void note(TableOutline outline, Feed feed) {
    String table = outline.table().id();
    if (feed.pendingTables().contains(table) && !outline.types().isEmpty()) {
      byTable.computeIfAbsent(table, id -> new HashSet<>()).addAll(outline.types());
    }
  }

  /** The tables whose backfills may need one of these objects. */
  List<String> usersOf(List<String> dropped, Feed feed) {
    byTable.keySet().retainAll(feed.pendingTables());
    return byTable.entrySet().stream()
        .filter(table -> !Collections.disjoint(table.getValue(), dropped))
        .map(Map.Entry::getKey)
        .toList();
  }
}
