package io.tailrace.source.mssql;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.core.selection.Selection;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerLineage;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.catalog.TrackedCommit;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableDefects;
import io.tailrace.source.mssql.row.TableQueries;
import io.tailrace.source.mssql.row.TypeMapping;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** The checks of {@code validate()}. They change nothing. */
record SqlServerPreflight(Session session, SqlServerSettings settings, Findings findings) {
  private static final String KEYED =
      "SELECT i.object_id FROM sys.indexes AS i WHERE i.is_primary_key = 1";

  void run() throws SQLException {
    DatabaseState database = DatabaseState.read(session);
    if (database.readOnly()) {
      findings.error(ConfigKeys.URL, database.notWritable());
      return;
    }
    if (database.name().equals("master")) {
      findings.error(ConfigKeys.URL, "The URL leads to master. Name the database to mirror in it.");
      return;
    }
    if (database.version().isEmpty()) {
      findings.error(ConfigKeys.URL, database.trackingOff());
    }
    if (!database.snapshotIsolation()) {
      findings.warning(ConfigKeys.URL, database.snapshotIsolationOff());
    }
    warnIfRestoresGoUnseen(database);
    BiConsumer<String, String> report =
        settings.allowsFilters() ? findings::warning : findings::error;
    CatalogVisibility.fault(session).ifPresent(fault -> report.accept(ConfigKeys.URL, fault));
    checkTables(database);
  }

  /** At version 0 there is no commit to try with. */
  private void warnIfRestoresGoUnseen(DatabaseState database) throws SQLException {
    long version = database.version().orElse(0);
    if (version > 0
        && SqlServerLineage.read(session).fork().isEmpty()
        && TrackedCommit.read(session, version).isEmpty()) {
      findings.warning(
          ConfigKeys.URL,
          "The login sees neither the database's recovery fork nor its last commit, so a restore"
              + " in place or a forced failover can go unnoticed. Run: GRANT VIEW DATABASE STATE TO "
              + Session.quote(database.user()));
    }
  }

  private void checkTables(DatabaseState database) throws SQLException {
    String user = database.user();
    settings.selection().matches().enter(SqlServerLineage.read(session).text(), false);
    SqlServerCatalog catalog = SqlServerCatalog.read(session, settings.selection());
    Set<Integer> keyed = Set.copyOf(session.list(KEYED, row -> row.getInt(1)));
    if (catalog.selected().isEmpty() && settings.selection().included().isEmpty()) {
      findings.warning(
          Selection.INCLUDE,
          "The database has no table to mirror. A table on which the login has no permission is not listed.");
    }
    settings.selection().check(findings);
    for (SqlServerTable table : catalog.selected().values()) {
      if (!keyed.contains(table.objectId())) {
        error(
            ("%s has no primary key, which Change Tracking needs. Add the table to %s, or run:"
                    + " ALTER TABLE %s ADD PRIMARY KEY (<columns>)")
                .formatted(table.label(), Selection.EXCLUDE, table.quoted()));
      } else if (!catalog.canFollow(table)) {
        error(TableDefects.unfollowable(table, user));
      }
      List<String> defects = TableDefects.of(table, settings);
      defects.forEach(this::error);
      if (table.beginVersion().isPresent() && defects.isEmpty()) {
        MappedTable mapped = MappedTable.of(table.id(), table, settings);
        if (isDenied(TableQueries.chunk(mapped, 0, false), List.of())) {
          error(
              "%s may not read %s. Run: GRANT SELECT ON %s TO %s"
                  .formatted(user, table.label(), table.quoted(), Session.quote(user)));
        } else if (catalog.canFollow(table)
            && isDenied(TableQueries.changes(mapped), List.of(database.requireVersion()))) {
          error(TableDefects.unfollowable(table, user));
        }
        table.columns().forEach(column -> warnOfLoss(table, column));
      }
    }
  }

  /**
   * Finds out by trying, because SELECT can be granted column by column, and a table's oldest
   * version may be shown to a login that may not read its changes.
   */
  private boolean isDenied(String query, List<Object> parameters) throws SQLException {
    try {
      session.read(query, parameters, row -> false);
      return false;
    } catch (SQLException e) {
      if (!SqlServerErrors.isDenied(e)) {
        throw e;
      }
      return true;
    }
  }

  private void warnOfLoss(SqlServerTable table, SqlServerColumn column) {
    String subject = table.label() + '.' + column.name();
    if (!column.isKey()) {
      if (settings.timeValues() == SqlServerSettings.TimeValues.NATIVE
          && TypeMapping.exceedsTimeTypes(column)) {
        findings.warning(
            SqlServerSettings.TIME_VALUES,
            "%s is %s, and PostgreSQL keeps six fraction digits and no offset. `text` keeps all."
                .formatted(subject, column.declaration()));
      }
    } else if (column.collation().contains("_AI")) {
      findings.warning(
          SqlServerSettings.TEXT_KEYS,
          "The key " + subject + " ignores accents. If only they change, the old row can stay.");
    } else if (settings.textKeys() == SqlServerSettings.TextKeys.VERBATIM
        && TypeMapping.hasSpellings(column)) {
      findings.warning(
          SqlServerSettings.TEXT_KEYS,
          "If the key %s changes only in case or trailing spaces, the old row can stay."
              .formatted(subject));
    }
  }

  private void error(String message) {
    findings.error(Selection.INCLUDE, message);
  }
}
