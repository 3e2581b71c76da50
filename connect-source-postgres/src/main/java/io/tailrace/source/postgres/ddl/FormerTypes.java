package io.tailrace.source.postgres.ddl;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Json;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.describe.TableOutline;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The types that tables have ceased to use while pending. The target goes through such a table's
 * definitions later than the stream does, and cannot once the type of a column has been dropped.
 */
final class FormerTypes {
  /** The offset's note that holds them, since a snapshot may outlast the task. */
  private static final String NOTE = "former.types";

  private final Map<String, Set<String>> byTable = new TreeMap<>();

  FormerTypes(Map<String, String> notes) {
    Json.read(notes.getOrDefault(NOTE, "{}"), JsonNode.class)
        .properties()
        .forEach(table -> table.getValue().forEach(type -> of(table.getKey()).add(type.asText())));
  }

  /** A command has changed a pending table. */
  void add(TableOutline before, TableOutline after, Feed feed) {
    List<String> lost = before.types().stream().filter(it -> !after.types().contains(it)).toList();
    if (!lost.isEmpty()) {
      of(after.table().id()).addAll(lost);
      feed.note(NOTE, Json.write(byTable));
    }
  }

  /** The pending tables that have had one of these types. */
  List<String> tablesThatHad(List<String> types, Feed feed) {
    if (byTable.keySet().retainAll(feed.pendingTables())) {
      feed.note(NOTE, Json.write(byTable));
    }
    return byTable.keySet().stream().filter(id -> !Collections.disjoint(of(id), types)).toList();
  }

  private Set<String> of(String table) {
    return byTable.computeIfAbsent(table, none -> new TreeSet<>());
  }
}
