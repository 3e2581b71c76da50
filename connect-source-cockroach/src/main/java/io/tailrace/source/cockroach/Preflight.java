package io.tailrace.source.cockroach;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.selection.Selection;
import io.tailrace.postgres.Queries;
import io.tailrace.source.cockroach.catalog.Catalog;
import io.tailrace.source.cockroach.catalog.CatalogReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/** Finds what would stop the task, and changes nothing. */
record Preflight(CockroachConfig config, Findings findings) {
  void run() throws SQLException {
    try (Pool<Connection> connections = Connections.to(config.url())) {
      Server server = Server.identify(connections, config.url());
      Selection selection = config.shared().selection();
      selection.matches().enter(server.lineage().toString(), false);
      Catalog catalog = connections.use(new CatalogReader(selection, server.user())::now);
      catalog
          .refusals()
          .values()
          .forEach(table -> findings.error(Selection.INCLUDE, table.cause()));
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
          ConfigKeys.URL, "Rangefeeds are off. The task will run: " + Server.ENABLE_RANGEFEEDS);
    } else {
      findings.error(ConfigKeys.URL, Server.RANGEFEEDS_OFF);
    }
  }

  /** Only the server knows for sure which privileges and settings a feed needs. */
  private void tryFeed(Server server, Catalog catalog) throws SQLException {
    Subscription subscription = new Subscription(server, catalog.tables().values());
    Optional<SQLException> error = subscription.trial(catalog.time(), config);
    if (error.isPresent()) {
      findings.error(ConfigKeys.URL, subscription.refusal(error.get()).orElseThrow(error::get));
    }
  }
}
