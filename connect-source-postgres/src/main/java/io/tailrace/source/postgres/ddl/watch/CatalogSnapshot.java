package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.core.config.Findings;
import io.tailrace.core.model.Description;
import io.tailrace.core.source.api.Feed;
import io.tailrace.postgres.description.Census;
import io.tailrace.postgres.description.Uncarried;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.catalog.TableFingerprint;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.ddl.cache.SchemaCache;
import io.tailrace.source.postgres.describe.DescriptionReader;
import io.tailrace.source.postgres.describe.DescriptionSet;
import io.tailrace.source.postgres.describe.TableOutline;
import io.tailrace.source.postgres.setup.BreakCauses;
import io.tailrace.source.postgres.setup.PublicationKeeper;
import io.tailrace.source.postgres.setup.SelectionChecks;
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
public record CatalogSnapshot(
    XidSnapshot xids,
    List<CatalogObject> objects,
    DescriptionSet descriptions,
    Uncarried uncarried,
    BreakCauses causes,
    Findings findings) {

  /** The connection is in a transaction that sees one state of the catalog. */
  public static CatalogSnapshot take(Connection connection, DescriptionReader reader)
      throws SQLException {
    XidSnapshot snapshot = XidSnapshot.of(connection);
    List<CatalogObject> items = CatalogObject.all(connection);
    Findings findings = new Findings();
    BreakCauses causes =
        new SelectionChecks(reader.settings(), connection, items, findings).whileRunning();
    List<String> roots =
        items.stream()
            .filter(item -> item.isRoot(reader.settings()))
            .map(CatalogObject::id)
            .toList();
    DescriptionSet descriptions = reader.read(connection, roots);
    Uncarried uncarried =
        new UncarriedFinder(reader.settings(), descriptions).read(connection, items);
    descriptions.strayBytes().causes().forEach(causes::add);
    return new CatalogSnapshot(snapshot, items, descriptions, uncarried, causes, findings);
  }

  /**
   * Brings the feed in line, but for objects that the stream has since told more of.
   *
   * @param inherited the tables that the target may have from before the connector opened
   */
  public void apply(
      Feed feed,
      SchemaCache cache,
      CatalogSettings settings,
      boolean triggers,
      Set<String> inherited) {
    Map<String, CatalogObject> existing = new HashMap<>();
    objects.forEach(item -> existing.put(item.id(), item));
    List<Description> news = new ArrayList<>();
    Set<String> tables = new TreeSet<>(inherited);
    tables.addAll(feed.streamingTables());
    tables.addAll(feed.pendingTables());
    tables.addAll(feed.brokenTables());
    tables.removeIf(id -> cache.isNewerThan(xids, id));
    for (String id : tables) {
      CatalogObject table = existing.get(id);
      if (table == null && !settings.selection().excludesId(id)) {
        news.add(new Description.Dropped(id));
      } else if (hasLeft(id, table, feed, settings)) {
        cache.forget(feed, id);
      }
    }
    for (CatalogObject item : objects) {
      if (!cache.isNewerThan(xids, item.id())) {
        causes.of(item.id(), feed).ifPresent(cause -> cache.markBroken(feed, item, cause));
      }
    }
    for (TableOutline outline : descriptions.outlines().values()) {
      String id = outline.table().id();
      if (!cache.isNewerThan(xids, id)) {
        if (!feed.brokenTables().contains(id)) {
          drift(feed, cache, outline, settings, triggers)
              .ifPresent(reason -> cache.invalidate(feed, outline.table(), reason));
        } else if (causes.of(id, feed).isEmpty()) {
          cache.readmit(feed, outline.table());
        }
        cache.remember(outline);
      }
    }
    for (Description description : descriptions.all()) {
      String id = description.id();
      if (!cache.isNewerThan(xids, id) && !cache.isNewerThan(xids, descriptions.subject(id))) {
        news.add(description);
      }
    }
    if (!triggers) {
      List<String> ids =
          objects.stream()
              .filter(item -> !item.isTable() || !item.status().self().logged())
              .map(CatalogObject::id)
              .toList();
      news.add(new Census(ids).describe(Census.ID));
    }
    List<String> selected =
        cache.tablesThatName().isEmpty()
            ? null
            : Stream.of(feed.streamingTables(), feed.pendingTables(), feed.brokenTables())
                .flatMap(Set::stream)
                .sorted()
                .toList();
    news.add(new Uncarried(uncarried.entries(), selected).describe(Uncarried.ID));
    cache.describe(feed, news);
    if (!triggers) {
      // Only so can a later run tell that a table was dropped while it owed a copy.
      Set<String> carried = new TreeSet<>(feed.streamingTables());
      carried.addAll(feed.pendingTables());
      feed.storeTableIds(carried);
    }
    cache.prune(xids, existing.keySet());
  }

  /** Whether a table of the feed's has left the selection, or the publication without a cause. */
  private boolean hasLeft(
      String id, @Nullable CatalogObject table, Feed feed, CatalogSettings settings) {
    boolean broken = feed.brokenTables().contains(id);
    if (!broken && !SchemaCache.has(feed, id)) {
      return false;
    }
    if (table == null) {
      return true;
    }
    boolean awaitsPublication =
        broken && table.isTable() && PublicationKeeper.admits(table, settings);
    return !table.isRoot(settings) && !awaitsPublication && causes.of(id, feed).isEmpty();
  }

  private static Optional<String> drift(
      Feed feed, SchemaCache cache, TableOutline now, CatalogSettings settings, boolean triggers) {
    String id = now.table().id();
    if (!SchemaCache.has(feed, id)) {
      return Optional.of("it is new in the publication");
    }
    TableFingerprint after = now.fingerprint();
    TableFingerprint before = cache.fingerprint(feed, id).orElse(after);
    // Only a table that a publication names cannot be made unlogged.
    if (!triggers
        && before.hasMoved(after)
        && !now.status().entry(settings.publication()).orElseThrow().direct()) {
      return Optional.of("it may have been unlogged for a while");
    }
    return before.drift(after, !triggers);
  }
}
