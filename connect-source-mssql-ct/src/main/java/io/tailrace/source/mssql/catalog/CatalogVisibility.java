package io.tailrace.source.mssql.catalog;

import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * What the catalog's silence proves. Its views leave out, with no error, every object on which the
 * login has no permission.
 */
public final class CatalogVisibility {
  private static final String GRANTED =
      """
      SELECT USER_NAME(),
        HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'VIEW DEFINITION')""";

  /** Everyone may read this view, so it also has a table on which VIEW DEFINITION is denied. */
  private static final String STORED =
      "SELECT TOP (1) 1 FROM sys.partitions AS p WHERE p.object_id = ?";

  private CatalogVisibility() {}

  /** The fault and its remedy, if the login does not see the whole database. */
  public static Optional<String> fault(Session session) throws SQLException {
    return session
        .list(
            GRANTED,
            List.of(),
            row -> row.getBoolean(2) ? Optional.<String>empty() : Optional.of(row.getString(1)))
        .get(0)
        .map(
            user ->
                ("%s sees only part of the catalog, so row-level security could hide rows from it"
                        + " unnoticed, and it cannot tell a dropped table from a lost grant. Run:"
                        + " GRANT VIEW DEFINITION TO %s")
                    .formatted(user, Session.quote(user)));
  }

  /** Fails if a row filter could go unseen, unless filters are accepted anyway. */
  public static void requireFiltersShown(Session session, SqlServerSettings settings)
      throws SQLException {
    if (settings.restrictedTables() == SqlServerSettings.RestrictedTables.FAIL) {
      Optional<String> fault = fault(session);
      if (fault.isPresent()) {
        throw new ConnectException(fault.get());
      }
    }
  }

  /** Whether a table that the catalog does not show is known to exist no longer. */
  public static boolean isDropped(Session session, String objectId) throws SQLException {
    return fault(session).isEmpty()
        && session.list(STORED, List.of(Integer.valueOf(objectId)), row -> true).isEmpty();
  }
}
