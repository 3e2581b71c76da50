package io.tailrace.source.postgres.setup;

import io.tailrace.core.selection.NamePattern;
import io.tailrace.core.selection.RuleMatches;
import io.tailrace.core.selection.Selection;
import io.tailrace.source.postgres.config.CatalogSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a source database has on record about one of its connectors, for the command to read.
 *
 * @param epoch as in the connector's log; null until it has first opened its slot
 * @param settings the connector's keys that decide what is carried
 */
public record RegisteredConnector(
    String slot, @Nullable String epoch, Map<String, String> settings) {

  /** The key of the settings under which the selection's matches stand. */
  static final String MATCHES = "matches";

  /** There are none without the event triggers. */
  public static List<RegisteredConnector> readAll(Connection connection) throws SQLException {
    String query =
        "SELECT json_build_object('slot', slot, 'epoch', epoch, 'settings', settings) FROM tailrace.source_connectors";
    return ConnectorRegistry.select(connection, RegisteredConnector.class, query);
  }

  /** Tells a selection what the connector's rules have matched, and what that is called now. */
  public void follow(Connection connection, RuleMatches matches) throws SQLException {
    Optional.ofNullable(settings.get(MATCHES)).ifPresent(matches::restore);
    SelectionMatchStore.observeAll(connection, matches, null);
  }

  /** Tells the connector's selection what its rules have matched. */
  void recall(CatalogSettings into) {
    RuleMatches matches = into.selection().matches();
    String stored = settings.get(MATCHES);
    if (stored != null) {
      matches.restore(stored);
    } else if (settingsOf(into).entrySet().containsAll(settings.entrySet())) {
      // Release 0.1.0 ran with these very rules.
      matches.assumeMatched();
    }
  }

  static Map<String, String> settingsOf(CatalogSettings settings) {
    return Map.of(
        MATCHES,
        settings.selection().matches().text(),
        Selection.INCLUDE,
        list(settings.selection().included()),
        Selection.EXCLUDE,
        list(settings.selection().excluded()),
        Selection.EXCLUDE_COLUMNS,
        list(settings.selection().excludedColumns()),
        CatalogSettings.KEYLESS_KEY,
        settings.keyless().name().toLowerCase(Locale.ROOT).replace('_', '-'),
        CatalogSettings.PUBLICATION_KEY,
        settings.managed() ? "" : settings.publication());
  }

  private static String list(List<NamePattern> patterns) {
    return patterns.stream().map(NamePattern::text).collect(Collectors.joining(", "));
  }
}
