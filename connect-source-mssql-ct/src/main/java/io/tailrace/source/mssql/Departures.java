package io.tailrace.source.mssql;

import static java.util.stream.Collectors.toSet;

import io.tailrace.core.model.Description;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.mssql.Listing.Listed;
import io.tailrace.source.mssql.catalog.Catalog;
import io.tailrace.source.mssql.catalog.SourceTable;
import io.tailrace.source.mssql.catalog.Visibility;
import io.tailrace.source.mssql.session.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds out what has become of the listed tables that a catalog no longer has among its selected
 * ones. The target loses only one that is known to be dropped, and whose name went with it.
 */
final class Departures {
  private final Listing listing;
  private final Selection selection;
  private final Interruptions interruptions;
  private final BrokenTables broken;

  /** The ids of the listed tables that the last look did not show. */
  private Set<String> missing = Set.of();

  private boolean undecided;

  Departures(
      Listing listing, Selection selection, Interruptions interruptions, BrokenTables broken) {
    this.listing = listing;
    this.selection = selection;
    this.interruptions = interruptions;
    this.broken = broken;
  }

  /**
   * Whether this is the first look to miss some table. It may have fallen between the drop and the
   * rename of a rebuild, so nothing must follow from it.
   */
  boolean missesMore(Catalog catalog) {
    Set<String> before = missing;
    missing =
        listing.all().stream()
            .filter(table -> !catalog.existing().contains(table.objectId()))
            .map(Listed::id)
            .collect(toSet());
    undecided = !before.containsAll(missing);
    return undecided;
  }

  boolean isMissing(String id) {
    return missing.contains(id);
  }

  /** Whether a later poll has yet to drop a table. */
  boolean isUndecided() {
    return undecided;
  }

  /** Tells the feed, after {@link #missesMore} has passed this catalog. */
  void report(Session session, Catalog catalog, Feed feed) throws SQLException {
    for (Listed table : listing.all()) {
      if (catalog.selected().containsKey(table.objectId())) {
        continue;
      }
      if (isDeselected(table, catalog)) {
        listing.remove(table);
        feed.forget(table.id());
      } else if (awaitsSuccessor(table, catalog, feed)) {
        undecided = true;
        feed.forget(table.id());
      } else if (Visibility.isDropped(session, table.objectId())) {
        listing.remove(table);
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

  private boolean isDeselected(Listed table, Catalog catalog) {
    return catalog.existing().contains(table.objectId())
        || (table.hasName() && !selection.hasTable(table.schema(), table.name()));
  }

  /**
   * Whether a table that has this one's name is yet to be copied. The sink lets the first copy of a
   * new table take over the place of its namesake, with the user's grants, indexes and views, and
   * dropping the old id then drops nothing.
   */
  private boolean awaitsSuccessor(Listed table, Catalog catalog, Feed feed) {
    if (!table.hasName()) {
      return !catalog.selected().values().stream().allMatch(any -> isFinished(any, feed));
    }
    Optional<SourceTable> namesake =
        catalog.selected().values().stream().filter(table::hasNameOf).findAny();
    if (namesake.isEmpty()) {
      return false;
    }
    SourceTable successor = namesake.get();
    interruptions.permitLoss(table.id(), table.label(), "another table has taken its name", feed);
    // One that the target has under another name would only be renamed, and push this one aside.
    Optional<Listed> renamed = listing.find(successor).filter(was -> !was.hasNameOf(successor));
    if (renamed.isPresent()) {
      drop(renamed.get(), feed);
      listing.succeed(table, successor);
    }
    return !isFinished(successor, feed);
  }

  private boolean isFinished(SourceTable table, Feed feed) {
    return feed.streamingTables().contains(listing.idOf(table));
  }

  private static String whyHidden(Session session, Listed table) throws SQLException {
    String name =
        table.hasName()
            ? Session.quote(table.schema()) + '.' + Session.quote(table.name())
            : "<table>";
    return Visibility.fault(session)
        .orElse(
            ("The table exists, but is hidden from the login. Add it to %s and %s, or lift the DENY:"
                    + " GRANT VIEW DEFINITION ON %s TO <user>")
                .formatted(Selection.EXCLUDE, Selection.OPTIONAL, name));
  }
}
