package io.tailrace.source.cockroach.schema;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.catalog.UnreadableTables;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachCatalogReader;
import io.tailrace.source.cockroach.catalog.CockroachLineage;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the catalog snapshots that the stream compares with its tables. It adds what the catalog
 * does not show, the hidden and the unreadable tables, and stops the task after a restore.
 */
public final class CatalogPoller {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogPoller.class);

  /** Migrations create a table first, and give it its key or its grants a moment later. */
  private static final Duration GRACE = Duration.ofMinutes(1);

  private final CockroachServer server;
  private final Selection selection;
  private final CockroachCatalogReader reader;
  private final UnreadableTables unreadable;
  private final Map<String, Long> brokenSinceNanos = new HashMap<>();

  public CatalogPoller(CockroachServer server, SourceConfig config) {
    this.server = server;
    selection = config.selection();
    reader = new CockroachCatalogReader(server, selection);
    unreadable = new UnreadableTables(config.outputFormat() != SourceConfig.OutputFormat.LOG);
  }

  public UnreadableTables unreadable() {
    return unreadable;
  }

  /** The tables with which a run begins. At this point, no table gets time to be mended. */
  public CockroachSchemaCache start(@Nullable SourceOffset from) throws SQLException {
    awaitServerCache();
    CockroachCatalog now = permitted(ofSameDatabase());
    if (from == null) {
      return CockroachSchemaCache.of(now, VacatedNames.NONE);
    }
    CockroachSchemaCache cache =
        CockroachSchemaCache.resume(from, atOffset(from).orElse(now), now, selection);
    new CockroachRestoreCheck(server, now).run(from.listed(), from.position(), cache.vacated());
    boolean sameCluster =
        server.lineage().namesCluster() && server.lineage().toString().equals(from.lineage());
    if (!sameCluster && !cache.resembles(from)) {
      throw new PositionLostException(
          "the database lacks the offset's tables, and no cluster id shows that it is the same one");
    }
    return cache;
  }

  /** The catalog's history may be shorter than the tables'. The feed tells if theirs is gone. */
  private Optional<CockroachCatalog> atOffset(SourceOffset from) throws SQLException {
    try {
      return Optional.of(reader.probablyAt(from.position()));
    } catch (SQLException e) {
      if (ErrorKind.of(e) == ErrorKind.TRANSIENT) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** A catalog snapshot with the unreadable tables among its broken ones. From any thread. */
  public CockroachCatalog latest() throws SQLException {
    CockroachCatalog catalog = reader.latest();
    for (Map.Entry<String, String> cause : unreadable.causes().entrySet()) {
      CockroachTable table = catalog.tables().remove(cause.getKey());
      if (table != null) {
        BrokenTable broken = new BrokenTable(table.schema(), table.name(), cause.getValue());
        catalog.broken().put(table.id(), broken);
      }
    }
    return catalog;
  }

  /** The next catalog snapshot of a running stream. */
  public CockroachCatalog next(CockroachSchemaCache cache) throws SQLException {
    CockroachCatalog catalog = ofSameDatabase();
    Set<String> known = cache.tableIds();
    new CockroachRestoreCheck(server, catalog).run(known, cache.position(), cache.vacated());
    for (String id : known) {
      if (!catalog.existing().contains(id)) {
        addIfHidden(id, cache, catalog);
      }
    }
    brokenSinceNanos.keySet().retainAll(catalog.broken().keySet());
    catalog.broken().keySet().removeIf(id -> isInGrace(id, known, catalog));
    return permitted(catalog);
  }

  /** Like {@link #next}, but sure to show all that has happened before the call. */
  public CockroachCatalog present(CockroachSchemaCache cache) throws SQLException {
    awaitServerCache();
    return next(cache);
  }

  /** A session holds its database by name, and a restored one can take that name. */
  private CockroachCatalog ofSameDatabase() throws SQLException {
    CockroachCatalog catalog = latest();
    CockroachLineage lineage = server.lineage();
    new CockroachLineage(lineage.cluster(), catalog.database()).requireSameAs(lineage);
    return catalog;
  }

  /** Waits on the server, so that ending the connection ends the wait. */
  private void awaitServerCache() throws SQLException {
    if (!server.catalogLag().isZero()) {
      String sleep = "SELECT pg_sleep(" + server.catalogLag().toSeconds() + ")";
      server.connections().use(connection -> Queries.texts(connection, sleep));
    }
  }

  /**
   * The catalog leaves out a table that is being imported into, or on which the user has no
   * privilege. One that can be read does not count: a node can serve a dropped table for a moment.
   */
  private void addIfHidden(String id, CockroachSchemaCache cache, CockroachCatalog catalog)
      throws SQLException {
    TablePresence presence = server.connections().use(c -> TablePresence.of(c, id, catalog.time()));
    if (presence == TablePresence.FORBIDDEN || presence == TablePresence.IMPORTING) {
      catalog.existing().add(id);
    }
    // Without a name, it was hidden before this run could learn whether it is selected.
    CockroachSchemaCache.NamedTable table = cache.named(id);
    if (presence == TablePresence.FORBIDDEN && table != null) {
      String cause = server.missingPrivileges(List.of(Quote.name(table.schema(), table.name())));
      catalog.broken().put(id, new BrokenTable(table.schema(), table.name(), cause));
    }
  }

  /** Whether a broken table is new, and still has time to be mended. */
  private boolean isInGrace(String id, Set<String> known, CockroachCatalog catalog) {
    long now = catalog.time().major();
    Long since = brokenSinceNanos.putIfAbsent(id, now);
    if (since == null && !known.contains(id)) {
      String cause = requireNonNull(catalog.broken().get(id)).cause();
      LOG.warn("A new table has {} s to be mended. {}", GRACE.toSeconds(), cause);
    }
    return !known.contains(id) && (since == null || now - since <= GRACE.toNanos());
  }

  private CockroachCatalog permitted(CockroachCatalog catalog) {
    if (!catalog.broken().isEmpty()) {
      unreadable.permit(
          catalog.broken().values().stream().map(BrokenTable::cause).collect(joining("\n")));
    }
    return catalog;
  }
}
