package io.tailrace.source.cockroach;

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

/** The checks of {@code validate()}: they find what would stop the task, and change nothing. */
record CockroachPreflight(CockroachSettings settings, Findings findings) {
  private static final String IS_ADMIN = "SELECT pg_has_role('admin', 'MEMBER')";

  void run() throws SQLException {
    try (Pool<Connection> connections = CockroachConnections.to(settings.url())) {
      CockroachServer server = CockroachServer.identify(connections, settings.url());
      Selection selection = settings.shared().selection();
      selection.matches().enter(server.lineage().toString(), false);
      CockroachCatalog catalog = new CockroachCatalogReader(server, selection).now();
      catalog.broken().values().forEach(table -> findings.error(Selection.INCLUDE, table.cause()));
      selection.check(findings);
      if (!server.rangefeedsAreOff()) {
        tryFeed(server, catalog);
      } else if (connections.use(connection -> Queries.holds(connection, IS_ADMIN))) {
        findings.warning(
            ConfigKeys.URL,
            "Rangefeeds are off. The task will run: " + CockroachServer.ENABLE_RANGEFEEDS);
      } else {
        findings.error(ConfigKeys.URL, CockroachServer.RANGEFEEDS_OFF);
      }
    }
  }

  /** Only the server knows for sure which privileges and settings a changefeed needs. */
  private void tryFeed(CockroachServer server, CockroachCatalog catalog) throws SQLException {
    Subscription subscription = new Subscription(server, settings, catalog.tables().values());
    Optional<SQLException> error =
        catalog.tables().isEmpty() ? Optional.empty() : subscription.trial(catalog.time());
    if (error.isPresent()) {
      findings.error(ConfigKeys.URL, subscription.refusal(error.get()).orElseThrow(error::get));
    }
  }
}
