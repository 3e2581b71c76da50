package io.tailrace.source.postgres.setup;

import io.tailrace.core.selection.RuleMatches;
import io.tailrace.core.selection.SourceRelation;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.jdbc.DecodingQueries;
import io.tailrace.source.postgres.jdbc.SqlFiles;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Shows the catalog to the selection's {@link RuleMatches}, and keeps them in the connector's
 * registration too. That is sooner than an offset is stored, and validation and {@code verify} can
 * read it.
 */
public final class SelectionMatchStore {
  private static final String RELATIONS = SqlFiles.read(SelectionMatchStore.class, "relations");

  private final CatalogSettings settings;
  private final RuleMatches matches;
  private String stored = "";

  public SelectionMatchStore(CatalogSettings settings) {
    this.settings = settings;
    this.matches = settings.selection().matches();
  }

  /** Takes up what the registration knows, and then the catalog as it is. Changes nothing. */
  void start(Connection connection) throws SQLException {
    if (matches.hasRules()) {
      for (RegisteredConnector connector : RegisteredConnector.readAll(connection)) {
        if (connector.slot().equals(settings.slot())) {
          connector.recall(settings);
        }
      }
      // Oids outlast a promotion and a physical restore, so the timeline plays no part.
      matches.enter(
          Queries.text(connection, "SELECT system_identifier FROM pg_control_system()"), false);
      observeAll(connection);
    }
  }

  public void observeAll(Connection connection) throws SQLException {
    observeAll(connection, matches, adminPublication());
  }

  /** Shows the whole catalog. The publication is the administrator's, if there is one. */
  static void observeAll(Connection connection, RuleMatches matches, @Nullable String publication)
      throws SQLException {
    if (matches.hasRules()) {
      matches.observeAll(
          DecodingQueries.json(connection, SourceRelation.class, RELATIONS, publication, null));
    }
  }

  /** Shows the relations among some objects as they are now, and which others have been dropped. */
  public void observe(Connection connection, Set<String> existing, Set<String> dropped)
      throws SQLException {
    if (matches.hasRules()) {
      matches.observeDrops(dropped);
      List<String> oids = CatalogObject.oidsOf(existing);
      matches.observe(
          DecodingQueries.json(
              connection, SourceRelation.class, RELATIONS, adminPublication(), oids));
    }
  }

  private @Nullable String adminPublication() {
    return settings.managed() ? null : settings.publication();
  }

  /** For a connector that is registered. */
  public void store(Connection connection) throws SQLException {
    String text = matches.text();
    if (!text.equals(stored)) {
      ConnectorRegistry.amend(connection, settings.slot(), RegisteredConnector.MATCHES, text);
      stored = text;
    }
  }
}
