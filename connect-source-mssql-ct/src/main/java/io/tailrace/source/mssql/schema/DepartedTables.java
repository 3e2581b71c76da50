package io.tailrace.source.mssql.schema;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.catalog.CatalogDiff;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.schema.ListedTables.Listed;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds out what has become of the listed tables that are no longer among the catalog's selected
 * ones. The target loses only one that is known to be dropped, and whose name no other has taken.
 */
public final class DepartedTables {
  private final ListedTables listed;
  private final Selection selection;
  private final SqlServerBrokenTables broken;

  /** The ids of the listed tables that the last catalog snapshot did not show. */
  private Set<String> missing = Set.of();

  private boolean undecided;

  DepartedTables(ListedTables listed, Selection selection, SqlServerBrokenTables broken) {
    this.listed = listed;
    this.selection = selection;
    this.broken = broken;
  }

  /**
   * Whether this catalog snapshot is the first to miss some table. It may have fallen between the
   * drop and the rename of a rebuild, so nothing must follow from it.
   */
  public boolean missesMore(SqlServerCatalog catalog) {
    Set<String> before = missing;
    missing =
        listed.all().stream()
            .filter(table -> !catalog.existing().contains(table.objectId()))
            .map(Listed::id)
            .collect(toSet());
    undecided = !before.containsAll(missing);
    return undecided;
  }

  public boolean isMissing(String id) {
    return missing.contains(id);
  }

  /** Whether a later poll has yet to drop a table. */
  public boolean isUndecided() {
    return undecided;
  }

  /**
   * Call it once {@link #missesMore} has passed this catalog. Adds the hidden tables to the diff.
   *
   * @return the ids that the target is to drop
   */
  Set<String> resolve(Session session, SqlServerCatalog catalog, CatalogDiff diff, Feed feed)
      throws SQLException {
    List<Listed> departed =
        listed.all().stream().filter(it -> !catalog.selected().containsKey(it.objectId())).toList();
    // Every query comes first, so that no failure falls between unlisting and telling the feed.
    Map<Listed, Optional<String>> vanished = new LinkedHashMap<>();
    for (Listed table : departed) {
      if (!isDeselected(table, catalog)) {
        vanished.put(table, CatalogVisibility.whyHidden(session, table.objectId(), table.quoted()));
      }
    }
    departed.stream().filter(table -> !vanished.containsKey(table)).forEach(listed::remove);
    Set<String> dropped = new HashSet<>();
    Map<String, SqlServerTable> byName = new HashMap<>();
    if (!vanished.isEmpty()) {
      catalog.selected().values().forEach(table -> byName.put(table.quoted(), table));
    }
    vanished.forEach(
        (table, hidden) -> {
          if (awaitsSuccessor(table, byName, dropped, feed)) {
            undecided = true;
          } else if (hidden.isEmpty()) {
            listed.remove(table);
            dropped.add(table.id());
          } else {
            broken.suspend(table.id(), table.label(), hidden.get());
            broken.permitLoss(table.id(), table.label(), hidden.get(), feed);
            broken.declare(table.id(), table.label(), hidden.get(), diff);
          }
        });
    return dropped;
  }

  private boolean isDeselected(Listed table, SqlServerCatalog catalog) {
    return catalog.existing().contains(table.objectId())
        || (table.hasName() && !selection.hasTable(table.schema(), table.name()));
  }

  /**
   * Whether a table that has this one's name has yet to be snapshotted. The sink lets the first
   * snapshot of a new table take the place of its namesake, with the user's grants, indexes and
   * views, and dropping the old id then drops nothing.
   */
  private boolean awaitsSuccessor(
      Listed table, Map<String, SqlServerTable> byName, Set<String> dropped, Feed feed) {
    if (!table.hasName()) {
      return !byName.values().stream().allMatch(any -> isCopied(any, feed));
    }
    SqlServerTable successor = byName.get(table.quoted());
    if (successor == null) {
      return false;
    }
    broken.permitLoss(table.id(), table.label(), "another table has taken its name", feed);
    // One that the target has under another name would only be renamed, and push this one aside.
    Listed renamed = listed.find(successor).orElse(table);
    if (!renamed.quoted().equals(table.quoted())) {
      dropped.add(renamed.id());
      listed.succeed(table, successor);
    }
    return !isCopied(successor, feed);
  }

  private boolean isCopied(SqlServerTable table, Feed feed) {
    String id = listed.idOf(table);
    return feed.streamingTables().contains(id) && !feed.pendingTables().contains(id);
  }
}
