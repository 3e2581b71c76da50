package io.tailrace.source.cockroach;

import static java.util.stream.Collectors.joining;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.Catalog;
import io.tailrace.source.cockroach.catalog.CatalogReader;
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
final class CatalogWatch {
  private static final Logger LOG = LoggerFactory.getLogger(CatalogWatch.class);

  /** Migrations create a table first, and give it its key or its grants a moment later. */
  private static final Duration GRACE = Duration.ofMinutes(1);

  private final Server server;
  private final CatalogReader reader;
  private final CockroachConfig config;
  private final ReadFaults faults;
  private final Map<String, Long> refusedSinceNanos = new HashMap<>();

  CatalogWatch(Server server, CatalogReader reader, CockroachConfig config) {
    this.server = server;
    this.reader = reader;
    this.config = config;
    faults = new ReadFaults(server.user(), config);
  }

  ReadFaults faults() {
    return faults;
  }

  /** The latest catalog that is sure to be right, unchecked. From any thread. */
  Catalog latest() throws SQLException {
    if (server.catalogLag().isZero()) {
      return faults.applyTo(server.connections().use(reader::now));
    }
    Position now = server.connections().use(CatalogReader::clock);
    Position time = Position.clock(now.major() - server.catalogLag().toNanos(), 0);
    return faults.applyTo(server.connections().use(connection -> reader.lately(connection, time)));
  }

  /** See {@link CatalogReader#probablyAt}. */
  Catalog at(Position time) throws SQLException {
    return server.connections().use(connection -> reader.probablyAt(connection, time));
  }

  /** The first look, at which no table gets time to become fit. */
  Catalog first() throws SQLException {
    awaitCache();
    return permitted(look());
  }

  /** A later look that shows all that has happened before the call. */
  Catalog present(Mirrored state) throws SQLException {
    awaitCache();
    return next(state);
  }

  /** A later look. */
  Catalog next(Mirrored state) throws SQLException {
    Catalog catalog = look();
    Set<String> known = state.known();
    Turnover turnover = new Turnover(server, catalog);
    turnover.requireNoRestore(known, state.position(), state.vacated());
    return permitted(withoutNewcomers(turnover.withHiddenTablesOf(state), known));
  }

  /** A session holds its database by name, and a restored one can take that name. */
  private Catalog look() throws SQLException {
    Catalog catalog = latest();
    new Lineage(server.lineage().cluster(), catalog.database()).requireSameAs(server.lineage());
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
  private Catalog withoutNewcomers(Catalog catalog, Set<String> known) {
    long now = catalog.time().major();
    refusedSinceNanos.keySet().retainAll(catalog.refusals().keySet());
    Map<String, BrokenTable> broken = new LinkedHashMap<>();
    catalog
        .refusals()
        .forEach(
            (id, table) -> {
              Long since = refusedSinceNanos.putIfAbsent(id, now);
              if (known.contains(id) || (since != null && now - since > GRACE.toNanos())) {
                broken.put(id, table);
              } else if (since == null) {
                LOG.warn("A new table has {} s to be mended. {}", GRACE.toSeconds(), table.cause());
              }
            });
    return catalog.refusing(broken);
  }

  private Catalog permitted(Catalog catalog) {
    if (config.stopsAtBrokenTable() && !catalog.refusals().isEmpty()) {
      throw new ConnectException(
          catalog.refusals().values().stream().map(BrokenTable::cause).collect(joining("\n")));
    }
    return catalog;
  }
}
