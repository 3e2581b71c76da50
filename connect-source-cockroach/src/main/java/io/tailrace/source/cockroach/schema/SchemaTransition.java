package io.tailrace.source.cockroach.schema;

import io.tailrace.core.model.Description;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a unit has to say to lead from the stream's tables to those of a later catalog. */
public final class SchemaTransition {
  private final CockroachSchemaCache from;
  private final CockroachCatalog to;
  private final Map<String, String> reasonsToCopy = new LinkedHashMap<>();
  private final Set<String> renamedColumns = new HashSet<>();

  /**
   * Compares the two.
   *
   * @param owing the tables that owe a copy already
   */
  public SchemaTransition(
      CockroachSchemaCache from,
      CockroachCatalog to,
      Set<String> owing,
      Pool<Connection> connections)
      throws SQLException {
    this.from = from;
    this.to = to;
    for (CockroachTable after : to.tables().values()) {
      String id = after.id();
      CockroachTable before = from.followed().get(id);
      if (before == null) {
        // A table that waits has no copy under way, since snapshots leave it out.
        if (!owing.contains(id) || !after.equals(from.waiting().get(id))) {
          reasonsToCopy.put(id, "it is new to the changefeed");
        }
      } else if (!before.equals(after) && owing.contains(id)) {
        reasonsToCopy.put(id, "its schema changed during its copy");
      } else if (!before.equals(after)) {
        TableChange change = new TableChange(before, after);
        change
            .reasonToSnapshot(connections, to.time())
            .ifPresent(why -> reasonsToCopy.put(id, why));
        if (!change.keptNames()) {
          renamedColumns.add(id);
        }
      }
    }
  }

  /** Writes the descriptions, which precede the unit's rows. */
  public void announce(Feed unit, Selection selection) {
    List<Description> descriptions = new ArrayList<>();
    for (String id : from.tableIds()) {
      if (!to.existing().contains(id) && !selection.excludesId(id)) {
        descriptions.add(new Description.Dropped(id));
      } else if (!isSelected(id)) {
        unit.forget(id);
      }
    }
    for (String id : List.copyOf(unit.brokenTables())) {
      if (to.existing().contains(id) && !isSelected(id)) {
        unit.forget(id);
      }
    }
    to.broken().forEach((id, table) -> unit.markBroken(id, table.label(), table.cause()));
    for (CockroachTable before : from.followed().values()) {
      CockroachTable after = to.tables().get(before.id());
      if (after == null || unit.pendingTables().contains(before.id())) {
        continue;
      }
      if (carriesRowsOf(after.id())) {
        descriptions.add(after.description());
      } else if (!after.hasNameOf(before)) {
        // Rows that wait for their copy keep their shape, but free their table's old name at once.
        descriptions.add(before.namedAs(after).description());
      }
    }
    unit.describe(descriptions);
    for (CockroachTable table : to.tables().values()) {
      String reason = reasonsToCopy.get(table.id());
      if (reason != null) {
        unit.invalidate(table.description(), reason);
      }
    }
  }

  /**
   * A new copy will have a table's changes, but in Debezium's format only a delete removes a row.
   */
  public boolean carries(CockroachTable before, Version version) {
    CockroachTable after = to.tables().get(before.id());
    return carriesRowsOf(before.id())
        || (version.deleted() && after != null && new TableChange(before, after).keptKey());
  }

  private boolean isSelected(String table) {
    return to.tables().containsKey(table) || to.broken().containsKey(table);
  }

  /** False for a table that is gone, or is to be copied again. */
  private boolean carriesRowsOf(String table) {
    return to.tables().containsKey(table) && !reasonsToCopy.containsKey(table);
  }

  public boolean trustsNamesIn(String table) {
    return carriesRowsOf(table) && !renamedColumns.contains(table);
  }

  /** Whether rows may have come under a name that the feed was not started with. */
  public boolean renamesTables() {
    return from.followed().values().stream().anyMatch(before -> !to.stillHas(before));
  }
}
