package io.tailrace.source.postgres.catalog;

import io.tailrace.core.config.Findings;
import io.tailrace.core.model.Description;
import io.tailrace.core.source.api.Feed;
import io.tailrace.postgres.description.Census;
import io.tailrace.postgres.description.Uncarried;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The catalog as one snapshot saw it.
 *
 * @param items every object, selected or not
 */
record Look(
    Visibility snapshot,
    List<Item> items,
    Descriptions descriptions,
    Uncarried uncarried,
    Causes causes,
    Findings findings) {

  /** The connection is in a transaction that sees one state of the catalog. */
  static Look take(Connection connection, Reader reader) throws SQLException {
    Visibility snapshot = Visibility.of(connection);
    List<Item> items = Item.all(connection);
    Findings findings = new Findings();
    Causes causes = new Checks(reader.settings(), connection, items, findings).whileRunning();
    List<String> roots =
        items.stream().filter(item -> item.isRoot(reader.settings())).map(Item::id).toList();
    Descriptions descriptions = reader.read(connection, roots);
    Uncarried uncarried = new Remainder(reader.settings(), descriptions).read(connection, items);
    descriptions.illegible().causes().forEach(causes::add);
    return new Look(snapshot, items, descriptions, uncarried, causes, findings);
  }

  /**
   * Brings the feed in line, but for objects that the stream has since told more of.
   *
   * @param inherited the tables that the target may have from before the connector opened
   */
  void apply(
      Feed feed, Known known, CatalogSettings settings, boolean triggers, Set<String> inherited) {
    Map<String, Item> existing = new HashMap<>();
    items.forEach(item -> existing.put(item.id(), item));
    List<Description> news = new ArrayList<>();
    Set<String> tables = new TreeSet<>(inherited);
    tables.addAll(feed.streamingTables());
    tables.addAll(feed.pendingTables());
    tables.addAll(feed.brokenTables());
    tables.removeIf(id -> known.isNewerThan(snapshot, id));
    for (String id : tables) {
      Item table = existing.get(id);
      if (table == null && !settings.selection().excludesId(id)) {
        news.add(new Description.Dropped(id));
      } else if (hasLeft(id, table, feed, settings)) {
        known.forget(feed, id);
      }
    }
    for (Item item : items) {
      if (!known.isNewerThan(snapshot, item.id())) {
        causes.of(item.id(), feed).ifPresent(cause -> known.markBroken(feed, item, cause));
      }
    }
    for (Outline outline : descriptions.outlines().values()) {
      String id = outline.table().id();
      if (!known.isNewerThan(snapshot, id)) {
        if (!feed.brokenTables().contains(id)) {
          drift(feed, known, outline, settings, triggers)
              .ifPresent(reason -> known.invalidate(feed, outline.table(), reason));
        } else if (causes.of(id, feed).isEmpty()) {
          known.readmit(feed, outline.table());
        }
        known.remember(outline);
      }
    }
    for (Description description : descriptions.all()) {
      String id = description.id();
      if (!known.isNewerThan(snapshot, id)
          && !known.isNewerThan(snapshot, descriptions.subject(id))) {
        news.add(description);
      }
    }
    if (!triggers) {
      List<String> ids =
          items.stream()
              .filter(item -> !item.isTable() || !item.standing().self().logged())
              .map(Item::id)
              .toList();
      news.add(new Census(ids).describe(Census.ID));
    }
    List<String> selected =
        known.tablesThatName().isEmpty()
            ? null
            : Stream.of(feed.streamingTables(), feed.pendingTables(), feed.brokenTables())
                .flatMap(Set::stream)
                .sorted()
                .toList();
    news.add(new Uncarried(uncarried.entries(), selected).describe(Uncarried.ID));
    known.describe(feed, news);
    if (!triggers) {
      // Only so can a later run tell that a table was dropped while it owed a copy.
      Set<String> carried = new TreeSet<>(feed.streamingTables());
      carried.addAll(feed.pendingTables());
      feed.storeTableIds(carried);
    }
    known.prune(snapshot, existing.keySet());
  }

  /** Whether a table of the feed's has left the selection, or the publication without a cause. */
  private boolean hasLeft(String id, @Nullable Item table, Feed feed, CatalogSettings settings) {
    boolean broken = feed.brokenTables().contains(id);
    if (!broken && !Known.has(feed, id)) {
      return false;
    }
    if (table == null) {
      return true;
    }
    boolean awaitsPublication = broken && table.isTable() && Publication.admits(table, settings);
    return !table.isRoot(settings) && !awaitsPublication && causes.of(id, feed).isEmpty();
  }

  private static Optional<String> drift(
      Feed feed, Known known, Outline now, CatalogSettings settings, boolean triggers) {
    String id = now.table().id();
    if (!Known.has(feed, id)) {
      return Optional.of("it is new in the publication");
    }
    Shape after = now.shape();
    Shape before = known.shape(feed, id).orElse(after);
    // Only a table that a publication names cannot be made unlogged.
    if (!triggers
        && before.hasMoved(after)
        && !now.standing().entry(settings.publication()).orElseThrow().direct()) {
      return Optional.of("it may have been unlogged for a while");
    }
    return before.drift(after, !triggers);
  }
}
