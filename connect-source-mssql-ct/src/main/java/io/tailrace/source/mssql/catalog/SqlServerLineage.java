package io.tailrace.source.mssql.catalog;

import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.Objects;

/**
 * What tells a database from another, and from a restored backup of itself. A part that is not
 * known is empty.
 *
 * @param fork changes with a restore, and stays through a rename or a lossless failover. Azure may
 *     not show it
 * @param created stands in for the fork: in Azure, a restore makes a new database
 */
public record SqlServerLineage(String fork, String created, String name) {
  private static final String NAME_ONLY = "name:";

  private static final String FORK =
      """
      SELECT r.recovery_fork_guid FROM sys.database_recovery_status AS r
      WHERE r.database_id = DB_ID()""";

  private static final String DATABASE =
      "SELECT d.create_date, d.name FROM sys.databases AS d WHERE d.name = DB_NAME()";

  public static SqlServerLineage read(Session session) throws SQLException {
    String fork = fork(session);
    Session.RowMapper<SqlServerLineage> mapper =
        row ->
            new SqlServerLineage(
                fork, row.getObject(1, LocalDateTime.class).toString(), row.getString(2));
    return session.list(DATABASE, mapper).get(0);
  }

  private static String fork(Session session) throws SQLException {
    try {
      return String.join("", session.list(FORK, row -> Objects.toString(row.getString(1), "")));
    } catch (SQLException e) {
      if (SqlServerErrors.isMissingObject(e) || SqlServerErrors.isDenied(e)) {
        return "";
      }
      throw e;
    }
  }

  /** Reads {@link #text}, or what release 0.1.0 stored: either the fork or the name. */
  public static SqlServerLineage parse(String text) {
    if (text.startsWith(NAME_ONLY)) {
      return new SqlServerLineage("", "", text.substring(NAME_ONLY.length()));
    }
    String[] parts = text.split("/", 3);
    return parts.length == 3
        ? new SqlServerLineage(parts[0], parts[1], parts[2])
        : new SqlServerLineage(text, "", "");
  }

  public String text() {
    return String.join("/", fork, created, name);
  }

  /** Whether nothing that both know tells them apart. */
  public boolean matches(SqlServerLineage earlier) {
    return comparesForks(earlier)
        ? fork.equals(earlier.fork)
        : agree(created, earlier.created) && agree(name, earlier.name);
  }

  /** A replica that has taken over has its own date of creation, and so has a restored backup. */
  public boolean mayBeReplicaOf(SqlServerLineage earlier) {
    return !comparesForks(earlier) && name.equals(earlier.name);
  }

  private boolean comparesForks(SqlServerLineage earlier) {
    return !fork.isEmpty() && !earlier.fork.isEmpty();
  }

  private static boolean agree(String now, String earlier) {
    return earlier.isEmpty() || earlier.equals(now);
  }
}
