package io.tailrace.source.mssql.catalog;

import io.tailrace.core.selection.Selection;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import java.sql.SQLException;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * Tells whether an object that the catalog does not show may exist all the same. Its views leave
 * out, with no error, every object on which the login has no permission.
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
    Session.RowMapper<Optional<String>> user =
        row -> row.getBoolean(2) ? Optional.empty() : Optional.of(row.getString(1));
    String fault =
        "%s sees only part of the catalog, so row-level security could hide rows from it unnoticed,"
            + " and it cannot tell a dropped table from a lost grant. Run: GRANT VIEW DEFINITION TO %s";
    return session.list(GRANTED, user).get(0).map(it -> fault.formatted(it, Session.quote(it)));
  }

  /** Fails if a row filter could go unseen, unless filters are accepted anyway. */
  public static void requireFiltersShown(Session session, SqlServerSettings settings)
      throws SQLException {
    Optional<String> fault = settings.allowsFilters() ? Optional.empty() : fault(session);
    if (fault.isPresent()) {
      throw new ConnectException(fault.get());
    }
  }

  /** Why the catalog does not show a table, with the remedy; empty if it is known to be dropped. */
  public static Optional<String> whyHidden(Session session, String objectId, String quotedName)
      throws SQLException {
    Optional<String> fault = fault(session);
    if (fault.isPresent()
        || session.list(STORED, row -> true, Integer.valueOf(objectId)).isEmpty()) {
      return fault;
    }
    return Optional.of(
        ("The table exists, but is hidden from the login. Add it to %s and %s, or lift the DENY:"
                + " GRANT VIEW DEFINITION ON %s TO <user>")
            .formatted(Selection.EXCLUDE, Selection.OPTIONAL, quotedName));
  }
}
