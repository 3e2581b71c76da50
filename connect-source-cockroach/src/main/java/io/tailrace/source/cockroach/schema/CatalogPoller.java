package io.tailrace.source.cockroach.schema;

import static java.util.stream.Collectors.joining;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachCatalogReader;
import io.tailrace.source.cockroach.catalog.CockroachLineage;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.check.CockroachRestoreCheck;
import io.tailrace.source.cockroach.config.CockroachSettings;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks at the catalog for the stream, tells it which tables are broken, and stops it for a
 * restore. A cached catalog is read as of a time that the cache is sure to have reached, so that
 * every look shows the tables as they were at its time.
 */
public final class CatalogPoller {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogPoller.class);

  /** Migrations create a table first, and give it its key or its grants a moment later. */
  private static final Duration GRACE = Duration.ofMinutes(1);

  private final CockroachServer server;
  private final CockroachCatalogReader reader;
  private final CockroachSettings settings;
  private final ReadFaults faults;
  private final Map<String, Long> refusedSinceNanos = new HashMap<>();

  public CatalogPoller(
      CockroachServer server, CockroachCatalogReader reader, CockroachSettings settings) {
    this.server = server;
    this.reader = reader;
    this.settings = settings;
    faults = new ReadFaults(server.user(), settings);
  }

  public ReadFaults faults() {
    return faults;
  }

  /** The latest catalog that is sure to be right, unchecked. From any thread. */
  public CockroachCatalog latest() throws SQLException {
    if (server.catalogLag().isZero()) {
      return faults.applyTo(server.connections().use(reader::now));
    }
    Position now = server.connections().use(CockroachCatalogReader::clock);
    Position time = Position.clock(now.major() - server.catalogLag().toNanos(), 0);
    return faults.applyTo(server.connections().use(connection -> reader.lately(connection, time)));
  }

  /** See {@link CockroachCatalogReader#probablyAt}. */
  public CockroachCatalog at(Position time) throws SQLException {
    return server.connections().use(connection -> reader.probablyAt(connection, time));
  }

  /** The first look, at which no table gets time to become fit. */
  public CockroachCatalog first() throws SQLException {
    awaitCache();
    return permitted(look());
  }

  /** A later look that shows all that has happened before the call. */
  public CockroachCatalog present(CockroachSchemaCache cache) throws SQLException {
    awaitCache();
    return next(cache);
  }

  /** A later look. */
  public CockroachCatalog next(CockroachSchemaCache cache) throws SQLException {
    CockroachCatalog catalog = look();
    Set<String> known = cache.tableIds();
    CockroachRestoreCheck turnover = new CockroachRestoreCheck(server, catalog);
    turnover.requireNoRestore(known, cache.position(), cache.vacated());
    return permitted(withoutNewcomers(turnover.withHiddenTablesOf(cache), known));
  }

  /** A session holds its database by name, and a restored one can take that name. */
  private CockroachCatalog look() throws SQLException {
    CockroachCatalog catalog = latest();
    new CockroachLineage(server.lineage().cluster(), catalog.database())
        .requireSameAs(server.lineage());
    return catalog;
  }

  /** On the server, so that ending the connection ends the wait. */
  private void awaitCache() throws SQLException {
    if (!server.catalogLag().isZero()) {
      String sleep = "SELECT pg_sleep(" + server.catalogLag().toSeconds() + ")";
      server.connections().use(connection -> Queries.texts(connection, sleep));
    }
  }

  /** A table that is not {@code known} gets some time to become fit. */
  private CockroachCatalog withoutNewcomers(CockroachCatalog catalog, Set<String> known) {
    long now = catalog.time().major();
    refusedSinceNanos.keySet().retainAll(catalog.broken().keySet());
    Map<String, BrokenTable> broken = new LinkedHashMap<>();
    catalog
        .broken()
        .forEach(
            (id, table) -> {
              Long since = refusedSinceNanos.putIfAbsent(id, now);
              if (known.contains(id) || (since != null && now - since > GRACE.toNanos())) {
                broken.put(id, table);
              } else if (since == null) {
                LOG.warn("A new table has {} s to be mended. {}", GRACE.toSeconds(), table.cause());
              }
            });
    return catalog.withBroken(broken);
  }

  private CockroachCatalog permitted(CockroachCatalog catalog) {
    if (settings.stopsAtBrokenTable() && !catalog.broken().isEmpty()) {
      throw new ConnectException(
          catalog.broken().values().stream().map(BrokenTable::cause).collect(joining("\n")));
    }
    return catalog;
  }
}
