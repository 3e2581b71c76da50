package io.tailrace.source.mssql;

import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.core.selection.Selection;
import io.tailrace.source.mssql.catalog.Catalog;
import io.tailrace.source.mssql.catalog.Commit;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.Lineage;
import io.tailrace.source.mssql.catalog.SourceColumn;
import io.tailrace.source.mssql.catalog.SourceTable;
import io.tailrace.source.mssql.catalog.Visibility;
import io.tailrace.source.mssql.config.Settings;
import io.tailrace.source.mssql.row.Defects;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.Queries;
import io.tailrace.source.mssql.row.TypeMapping;
import io.tailrace.source.mssql.session.Errors;
import io.tailrace.source.mssql.session.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** The checks of {@code validate()}. They change nothing. */
record Preflight(Session session, Settings settings, Findings findings) {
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
    if (!database.snapshots()) {
      findings.warning(ConfigKeys.URL, database.snapshotsOff());
    }
    checkRestoresShow(database);
    Visibility.fault(session).ifPresent(this::reportPartialCatalog);
    checkTables(database);
  }

  /** At version 0 there is no commit to try with. */
  private void checkRestoresShow(DatabaseState database) throws SQLException {
    long version = database.version().orElse(0);
    if (version > 0
        && Lineage.read(session).fork().isEmpty()
        && Commit.read(session, version).isEmpty()) {
      findings.warning(
          ConfigKeys.URL,
          "The login sees neither the database's recovery fork nor its last commit, so a restore"
              + " in place or a forced failover can go unnoticed. Run: GRANT VIEW DATABASE STATE TO "
              + Session.quote(database.user()));
    }
  }

  private void reportPartialCatalog(String fault) {
    if (settings.restrictedTables() == Settings.RestrictedTables.FAIL) {
      findings.error(ConfigKeys.URL, fault);
    } else {
      findings.warning(ConfigKeys.URL, fault);
    }
  }

  private void checkTables(DatabaseState database) throws SQLException {
    String user = database.user();
    settings.selection().matches().enter(Lineage.read(session).text(), false);
    Catalog catalog = Catalog.read(session, settings.selection());
    Set<Integer> keyed = Set.copyOf(session.list(KEYED, List.of(), row -> row.getInt(1)));
    checkSelection(catalog);
    for (SourceTable table : catalog.selected().values()) {
      if (!keyed.contains(table.objectId())) {
        error(
            ("%s has no primary key, which Change Tracking needs. Add the table to %s, or run:"
                    + " ALTER TABLE %s ADD PRIMARY KEY (<columns>)")
                .formatted(table.label(), Selection.EXCLUDE, table.quoted()));
      } else if (!catalog.canFollow(table)) {
        error(Defects.unfollowable(table, user));
      }
      List<String> defects = Defects.of(table, settings);
      defects.forEach(this::error);
      if (table.beginVersion().isPresent() && defects.isEmpty()) {
        MappedTable mapped = MappedTable.of(table, settings);
        if (isDenied(Queries.page(mapped, 0, false), List.of())) {
          error(
              "%s may not read %s. Run: GRANT SELECT ON %s TO %s"
                  .formatted(user, table.label(), table.quoted(), Session.quote(user)));
        } else if (catalog.canFollow(table)
            && isDenied(Queries.changes(mapped), List.of(database.requireVersion()))) {
          error(Defects.unfollowable(table, user));
        }
        table.columns().forEach(column -> warnOfLoss(table, column));
      }
    }
  }

  private void checkSelection(Catalog catalog) {
    if (catalog.selected().isEmpty() && settings.selection().included().isEmpty()) {
      findings.warning(
          Selection.INCLUDE,
          "The database has no table to mirror. A table on which the login has no permission is not listed.");
    }
    settings.selection().check(findings);
  }

  /**
   * By trying, because SELECT can be granted column by column, and a table's oldest version may be
   * shown to a login that may not read its changes.
   */
  private boolean isDenied(String query, List<Object> parameters) throws SQLException {
    try {
      session.read(query, parameters, row -> false);
      return false;
    } catch (SQLException e) {
      if (!Errors.isDenied(e)) {
        throw e;
      }
      return true;
    }
  }

  private void warnOfLoss(SourceTable table, SourceColumn column) {
    String subject = table.label() + '.' + column.name();
    if (!column.isKey()) {
      if (settings.timeValues() == Settings.TimeValues.NATIVE
          && TypeMapping.exceedsTimeTypes(column)) {
        findings.warning(
            Settings.TIME_VALUES,
            "%s is %s, and PostgreSQL keeps six fraction digits and no offset. `text` keeps all."
                .formatted(subject, column.declaration()));
      }
    } else if (column.collation().contains("_AI")) {
      findings.warning(
          Settings.TEXT_KEYS,
          "The key " + subject + " ignores accents. If only they change, the old row can stay.");
    } else if (settings.textKeys() == Settings.TextKeys.VERBATIM
        && TypeMapping.hasSpellings(column)) {
      findings.warning(
          Settings.TEXT_KEYS,
          "If the key "
              + subject
              + " changes only in case or trailing spaces, the old row can stay.");
    }
  }

  private void error(String message) {
    findings.error(Selection.INCLUDE, message);
  }
}
