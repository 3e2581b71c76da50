package io.tailrace.source.cockroach.schema;

import io.tailrace.core.runtime.Pool;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.catalog.CatalogDiff;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * What leads from the cached tables to those of a later catalog snapshot, and which of the
 * changefeed's rows in between can still be used.
 */
public final class SchemaTransition {
  private final CockroachSchemaCache from;
  private final CockroachCatalog to;
  private final CatalogDiff diff;
  private final Set<String> withRenamedColumns = new HashSet<>();

  public SchemaTransition(CockroachSchemaCache from, CockroachCatalog to, CatalogDiff diff) {
    this.from = from;
    this.to = to;
    this.diff = diff;
  }

  /** Fills the diff. Without this call, the tables count as unchanged. */
  public void compare(Feed feed, Selection selection, Pool<Connection> connections)
      throws SQLException {
    for (CockroachTable after : to.tables().values()) {
      String id = after.id();
      CockroachTable before = from.followed().get(id);
      boolean pending = feed.pendingTables().contains(id);
      // A table that waits misses changes, which is harmless only until its snapshot begins.
      boolean mayWait = pending && !feed.streamingTables().contains(id);
      if (after.equals(mayWait ? from.table(id) : before)) {
        diff.add(after.description(), false, Optional::empty);
      } else if (before == null) {
        diff.add(after.description(), false, () -> Optional.of("it is new to the changefeed"));
      } else {
        TableChange change = new TableChange(before, after);
        diff.add(after.description(), true, () -> change.reasonToSnapshot(connections, to.time()));
        if (!change.keptNames()) {
          withRenamedColumns.add(id);
        }
        if (!pending && !after.hasNameOf(before)) {
          // Until their snapshot the old rows keep their shape, but free the old name at once.
          diff.addDescription(before.namedAs(after).description());
        }
      }
    }
    to.broken().forEach((id, table) -> diff.addBroken(id, table.label(), table.cause()));
    // A table that was broken in the last run, and is not selected now, is known only to the feed.
    Set<String> known = from.tableIds();
    feed.brokenTables().stream().filter(to.existing()::contains).forEach(known::add);
    diff.addDeparted(known, to.existing()::contains, selection);
  }

  /**
   * Whether to pass on a row's version. A re-snapshot makes that needless, but in Debezium's format
   * only a delete removes a row.
   */
  public boolean carries(CockroachTable before, Version version) {
    CockroachTable after = to.tables().get(before.id());
    return after != null
        && (!diff.invalidates(after.id())
            || (version.deleted() && new TableChange(before, after).keptKey()));
  }

  /** Whether the names in a carried table's rows are sure to mean the columns that it has now. */
  public boolean trustsNamesIn(String table) {
    return !diff.invalidates(table) && !withRenamedColumns.contains(table);
  }

  /** Whether rows may have come under a name that the changefeed was not started with. */
  public boolean renamesTables() {
    return from.followed().values().stream().anyMatch(before -> !to.stillHas(before));
  }
}
