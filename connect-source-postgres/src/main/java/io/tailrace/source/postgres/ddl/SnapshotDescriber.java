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
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** What a table snapshot needs from the catalog. It works on any thread, also after a reconnect. */
public final class SnapshotDescriber {
  /** A publication of the table's schema overrides the filter on the table. */
  private static final String ROW_FILTER =
      """
      SELECT pg_get_expr(r.prqual, r.prrelid)
      FROM pg_publication_rel r JOIN pg_publication p ON p.oid = r.prpubid JOIN pg_class c ON c.oid = r.prrelid
      WHERE p.pubname = ? AND c.oid = ?::oid AND r.prqual IS NOT NULL
        AND NOT EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = c.relnamespace)
      """;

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

  /** The condition that an administrator's publication sets on a table's rows. */
  public Optional<String> rowFilter(Connection inSnapshot, String table) throws SQLException {
    return Queries.texts(inSnapshot, ROW_FILTER, reader.settings().publication(), table).stream()
        .filter(Objects::nonNull)
        .findAny();
  }

  /** Must see the lines that a snapshot reads before the feed does. */
  public void observe(Layout layout, String lines) {
    names.observeSnapshotRows(layout, lines);
  }
}
