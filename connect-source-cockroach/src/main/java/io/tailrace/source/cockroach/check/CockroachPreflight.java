package io.tailrace.source.cockroach.check;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.selection.Selection;
import io.tailrace.postgres.Queries;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachCatalogReader;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.config.CockroachSettings;
import io.tailrace.source.cockroach.feed.Subscription;
import io.tailrace.source.cockroach.jdbc.CockroachConnections;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** Finds what would stop the task, and changes nothing. */
public record CockroachPreflight(CockroachSettings config, Findings findings) {
  public void run() throws SQLException {
    try (Pool<Connection> connections = CockroachConnections.to(config.url())) {
      CockroachServer server = CockroachServer.identify(connections, config.url());
      Selection selection = config.shared().selection();
      selection.matches().enter(server.lineage().toString(), false);
      CockroachCatalog catalog =
          connections.use(new CockroachCatalogReader(selection, server.user())::now);
      catalog.broken().values().forEach(table -> findings.error(Selection.INCLUDE, table.cause()));
      selection.check(findings);
      if (server.rangefeedsAreOff()) {
        reportRangefeeds(connections);
      } else if (!catalog.tables().isEmpty()) {
        tryFeed(server, catalog);
      }
    }
  }

  private void reportRangefeeds(Pool<Connection> connections) throws SQLException {
    String isAdmin = "SELECT pg_has_role('admin', 'MEMBER')";
    if (connections.use(connection -> Queries.holds(connection, isAdmin))) {
      findings.warning(
          ConfigKeys.URL,
          "Rangefeeds are off. The task will run: " + CockroachServer.ENABLE_RANGEFEEDS);
    } else {
      findings.error(ConfigKeys.URL, CockroachServer.RANGEFEEDS_OFF);
    }
  }

  /** Only the server knows for sure which privileges and settings a feed needs. */
  private void tryFeed(CockroachServer server, CockroachCatalog catalog) throws SQLException {
    Subscription subscription = new Subscription(server, catalog.tables().values());
    Optional<SQLException> error = subscription.trial(catalog.time(), config);
    if (error.isPresent()) {
      findings.error(ConfigKeys.URL, subscription.refusal(error.get()).orElseThrow(error::get));
    }
  }
}
