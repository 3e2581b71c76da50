package io.tailrace.source.postgres.ddl;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshotQueue;
import io.tailrace.source.postgres.ddl.watch.CatalogWatcher;
import io.tailrace.source.postgres.ddl.watch.RetakeLimit;
import io.tailrace.source.postgres.describe.DescriptionReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** What a table snapshot needs from the catalog. It works on any thread, also after a reconnect. */
public final class SnapshotDescriber {
  private final DescriptionReader reader;
  private final CatalogSnapshotQueue queue;
  private final SchemaCache cache;
  private final ObjectNameGuard names;
  private final boolean triggers;
  private final RetakeLimit retakes = new RetakeLimit();

  SnapshotDescriber(
      CatalogWatcher watcher, SchemaCache cache, ObjectNameGuard names, boolean triggers) {
    this.reader = watcher.reader();
    this.queue = watcher.queue();
    this.cache = cache;
    this.names = names;
    this.triggers = triggers;
  }

  /**
   * The tables that are carried among these, with what they use, as a database snapshot sees them.
   * One that has changed since may be missing.
   */
  public List<Description> describe(Connection inSnapshot, Position position, Set<String> tables)
      throws SQLException {
    // Describing locks many tables. Give way before a deadlock could cost a user's command.
    Queries.execute(inSnapshot, "SET LOCAL lock_timeout = '500ms'");
    // The target must learn of all objects if these tables may bear names that it still has for
    // others, or if their rows may name any.
    if (!triggers || cache.mayName(tables)) {
      long generation = queue.outdate();
      CatalogSnapshot catalog = CatalogSnapshot.take(inSnapshot, reader);
      if (!triggers) {
        retakes.check(catalog, inSnapshot);
      }
      queue.fromTableSnapshot(catalog, position, generation);
    }
    return reader.readCoherent(inSnapshot, new TreeSet<>(tables));
  }

  /** Waits until the feed has been told all that must precede what {@link #describe} returned. */
  public void awaitAnnounced() throws SQLException {
    queue.awaitTaken();
  }

  /** Whether the values of a table may name objects. */
  public boolean mayName(String table) {
    return cache.mayName(Set.of(table));
  }

  /** Must see the lines that a snapshot reads before the feed does. */
  public void observe(Layout layout, String lines) {
    names.observeSnapshotRows(layout, lines);
  }
}
