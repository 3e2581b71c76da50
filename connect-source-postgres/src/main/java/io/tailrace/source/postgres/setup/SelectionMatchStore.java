package io.tailrace.source.postgres.setup;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.selection.RuleMatches;
import io.tailrace.core.selection.SourceRelation;
import io.tailrace.source.postgres.catalog.ObjectFacts;
import io.tailrace.source.postgres.catalog.PublicationStatus;
import io.tailrace.source.postgres.config.CatalogSettings;
import io.tailrace.source.postgres.jdbc.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Shows the catalog to the selection's {@link RuleMatches}, and keeps them in the connector's
 * registration too. That is sooner than an offset is stored, and validation and {@code verify} can
 * read it.
 */
public final class SelectionMatchStore {
  private static final String RELATIONS = Sql.query(SelectionMatchStore.class, "relations");

  private final CatalogSettings settings;
  private final RuleMatches matches;
  private String stored = "";

  public SelectionMatchStore(CatalogSettings settings) {
    this.settings = settings;
    this.matches = settings.selection().matches();
  }

  /** Takes up what the registration knows, and then the catalog as it is. Changes nothing. */
  public void start(Connection connection) throws SQLException {
    if (matches.hasRules()) {
      for (RegisteredConnector connector : RegisteredConnector.readAll(connection)) {
        if (connector.slot().equals(settings.slot())) {
          connector.recall(settings);
        }
      }
      // Oids outlast a promotion and a physical restore, so the timeline plays no part.
      matches.enter(
          Sql.value(connection, "SELECT system_identifier FROM pg_control_system()"), false);
      observe(connection);
    }
  }

  public void observe(Connection connection) throws SQLException {
    observe(connection, matches, settings.managed() ? null : settings.publication());
  }

  /** Shows the whole catalog. The publication is the administrator's, if there is one. */
  static void observe(Connection connection, RuleMatches matches, @Nullable String publication)
      throws SQLException {
    if (matches.hasRules()) {
      matches.observeAll(Sql.json(connection, SourceRelation.class, RELATIONS, publication));
    }
  }

  /** For a connector that is registered. */
  public void store(Connection connection) throws SQLException {
    String text = matches.text();
    if (!text.equals(stored)) {
      ConnectorRegistry.amend(connection, settings.slot(), RegisteredConnector.MATCHES, text);
      stored = text;
    }
  }

  /** Shows the tables among some facts. */
  public static void observe(List<ObjectFacts> facts, RuleMatches matches) {
    if (matches.hasRules()) {
      matches.observe(
          facts.stream()
              .filter(one -> one.isTable() || one.isPartitioned())
              .map(SelectionMatchStore::relation)
              .toList());
    }
  }

  private static SourceRelation relation(ObjectFacts table) {
    List<PublicationStatus.Member> lineage = table.status().lineage();
    List<SourceRelation.Name> names =
        lineage.stream()
            .map(it -> new SourceRelation.Name(it.id(), it.schema(), it.name()))
            .toList();
    Map<Integer, String> columns = new HashMap<>();
    for (JsonNode column : table.details().path("columns")) {
      columns.put(column.get("number").asInt(), column.get("name").asText());
    }
    boolean partition = lineage.size() > 1 && lineage.get(1).own();
    return new SourceRelation(
        names.get(0), names.subList(1, names.size()), partition, columns, false);
  }
}
