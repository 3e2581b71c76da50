package io.tailrace.source.postgres.ddl;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Description;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.catalog.PublicationStatus;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.ddl.event.DdlEvent;
import io.tailrace.source.postgres.describe.RoutingRootFinder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the events of one DDL command have said so far. The last of them completes it. */
final class DdlCommand {
  /** The tables that it rewrites, and for each whether only by casts. */
  final Map<String, Boolean> rewritten = new LinkedHashMap<>();

  final List<Description> dropped = new ArrayList<>();

  /** By id. Those that the last event does not have itself are from earlier commands. */
  final Map<String, ObjectFacts> facts = new HashMap<>();

  private final Map<String, TableFingerprint.Storage> formerStorage = new HashMap<>();
  private final Map<String, Integer> droppedColumns = new HashMap<>();

  void add(DdlEvent event) {
    if (event.rewritten() != null) {
      rewritten.merge(event.rewritten(), event.plain(), Boolean::logicalAnd);
      if (event.storage() != null) {
        formerStorage.putIfAbsent(event.rewritten(), event.storage());
      }
    }
    if (event.lost() != null) {
      event.lost().forEach(table -> droppedColumns.merge(table, 1, Integer::sum));
    }
  }

  boolean isEmpty() {
    return rewritten.isEmpty() && droppedColumns.isEmpty() && dropped.isEmpty();
  }

  List<String> droppedIds() {
    return dropped.stream().map(Description::id).toList();
  }

  /** Whether a table has changed in ways that this command does not account for. */
  boolean hidesAnother(DdlEvent last, String table, TableFingerprint before, TableFingerprint now) {
    TableFingerprint.Storage former = formerStorage.get(table);
    TableFingerprint found = former == null ? now : now.storedIn(former);
    return last.lost() != null
        && (before.mayBeRewritten(found)
            || before.hasLostColumns(now, droppedColumns.getOrDefault(table, 0))
            || (!before.file().equals(found.file())
                && hasUnreportedColumns(table, before, last.xid())));
  }

  /**
   * Whether a table has columns that neither a fingerprint has nor this transaction added. After a
   * VACUUM FULL, the catalog no longer says what value such a column gave the older rows.
   */
  private boolean hasUnreportedColumns(String id, TableFingerprint before, long xid) {
    ObjectFacts table = requireNonNull(facts.get(id));
    String[] writers = table.details().path("stamp").asText().split(" ", -1);
    List<JsonNode> columns = new ArrayList<>(table.columns());
    while (!columns.isEmpty() && !TableFingerprint.families(columns).equals(before.families())) {
      int last = columns.remove(columns.size() - 1).get("number").asInt();
      if (XidSnapshot.isOlder(writers[last - 1], xid)) {
        return true;
      }
    }
    return false;
  }

  /**
   * The routing roots from under which it has detached a partitioned table. The event has that
   * table and its former parent, but not its own partitions, whose rows leave with it.
   */
  Set<String> splitRoutingRoots(DdlEvent last) {
    List<PublicationStatus> changed =
        last.changed().stream()
            .map(facts::get)
            .filter(table -> table != null && table.isPartitioned())
            .map(ObjectFacts::status)
            .toList();
    Set<String> roots = new HashSet<>();
    if (changed.stream().map(PublicationStatus::root).distinct().count() > 1) {
      changed.forEach(table -> new RoutingRootFinder(facts).root(table).ifPresent(roots::add));
    }
    return roots;
  }
}
