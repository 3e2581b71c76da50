package io.tailrace.source.mssql.schema;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.model.Description;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.schema.ListedTables.Listed;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds out what has become of the listed tables that a catalog no longer has among its selected
 * ones. The target loses only one that is known to be dropped, and whose name went with it.
 */
public final class DepartedTables {
  private final ListedTables listed;
  private final Selection selection;
  private final InterruptionPolicy interruptions;
  private final SqlServerBrokenTables broken;

  /** The ids of the listed tables that the last look did not show. */
  private Set<String> missing = Set.of();

  private boolean undecided;

  DepartedTables(
      ListedTables listed,
      Selection selection,
      InterruptionPolicy interruptions,
      SqlServerBrokenTables broken) {
    this.listed = listed;
    this.selection = selection;
    this.interruptions = interruptions;
    this.broken = broken;
  }

  /**
   * Whether this is the first look to miss some table. It may have fallen between the drop and the
   * rename of a rebuild, so nothing must follow from it.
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

  /** Tells the feed, after {@link #missesMore} has passed this catalog. */
  void report(Session session, SqlServerCatalog catalog, Feed feed) throws SQLException {
    for (Listed table : listed.all()) {
      if (catalog.selected().containsKey(table.objectId())) {
        continue;
      }
      if (isDeselected(table, catalog)) {
        listed.remove(table);
        feed.forget(table.id());
      } else if (awaitsSuccessor(table, catalog, feed)) {
        undecided = true;
        feed.forget(table.id());
      } else if (CatalogVisibility.isDropped(session, table.objectId())) {
        listed.remove(table);
        drop(table, feed);
      } else {
        String cause = whyHidden(session, table);
        interruptions.suspend(table.id(), table.label(), cause);
        interruptions.permitLoss(table.id(), table.label(), cause, feed);
        broken.declare(table.id(), table.label(), cause, feed);
      }
    }
  }

  private static void drop(Listed table, Feed feed) {
    feed.describe(List.of(new Description.Dropped(table.id())));
  }

  private boolean isDeselected(Listed table, SqlServerCatalog catalog) {
    return catalog.existing().contains(table.objectId())
        || (table.hasName() && !selection.hasTable(table.schema(), table.name()));
  }

  /**
   * Whether a table that has this one's name is yet to be copied. The sink lets the first copy of a
   * new table take over the place of its namesake, with the user's grants, indexes and views, and
   * dropping the old id then drops nothing.
   */
  private boolean awaitsSuccessor(Listed table, SqlServerCatalog catalog, Feed feed) {
    if (!table.hasName()) {
      return !catalog.selected().values().stream().allMatch(any -> isFinished(any, feed));
    }
    Optional<SqlServerTable> namesake =
        catalog.selected().values().stream().filter(table::hasNameOf).findAny();
    if (namesake.isEmpty()) {
      return false;
    }
    SqlServerTable successor = namesake.get();
    interruptions.permitLoss(table.id(), table.label(), "another table has taken its name", feed);
    // One that the target has under another name would only be renamed, and push this one aside.
    Optional<Listed> renamed = listed.find(successor).filter(was -> !was.hasNameOf(successor));
    if (renamed.isPresent()) {
      drop(renamed.get(), feed);
      listed.succeed(table, successor);
    }
    return !isFinished(successor, feed);
  }

  private boolean isFinished(SqlServerTable table, Feed feed) {
    return feed.streamingTables().contains(listed.idOf(table));
  }

  private static String whyHidden(Session session, Listed table) throws SQLException {
    String name =
        table.hasName()
            ? Session.quote(table.schema()) + '.' + Session.quote(table.name())
            : "<table>";
    return CatalogVisibility.fault(session)
        .orElse(
            ("The table exists, but is hidden from the login. Add it to %s and %s, or lift the DENY:"
                    + " GRANT VIEW DEFINITION ON %s TO <user>")
                .formatted(Selection.EXCLUDE, Selection.OPTIONAL, name));
  }
}
