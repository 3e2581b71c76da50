package io.tailrace.testing.mssql.standin;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A database's grants and row filters. Every login sees the whole catalog, and a filter is only
 * listed there, not applied.
 */
final class Security {
  static final String OWNER = "sa";
  static final String SELECT = "SELECT";
  static final String VIEW_CHANGE_TRACKING = "VIEW CHANGE TRACKING";

  static final String VIEW_DEFINITION = "VIEW DEFINITION";
  static final TableName DATABASE = new TableName("", "");

  /** A grant on a table, or with an empty table name on a schema. */
  private record Grant(String login, String permission, TableName on) {}

  private final Set<Grant> grants = ConcurrentHashMap.newKeySet();
  private final Set<Long> filteredTables = ConcurrentHashMap.newKeySet();

  void grant(String login, String permission, TableName on) {
    grants.add(new Grant(login, permission, on));
  }

  boolean allows(String login, String permission, Table table) {
    return login.equals(OWNER)
        || grants.contains(new Grant(login, permission, table.name()))
        || grants.contains(new Grant(login, permission, new TableName(table.name().schema(), "")));
  }

  boolean showsAllTo(String login) {
    return login.equals(OWNER) || grants.contains(new Grant(login, VIEW_DEFINITION, DATABASE));
  }

  void require(String login, String permission, Table table) {
    if (!allows(login, permission, table)) {
      throw new SqlError(
          229,
          "The %s permission was denied on the object '%s'.".formatted(permission, table.name()));
    }
  }

  Set<Long> filteredTables() {
    return filteredTables;
  }
}
