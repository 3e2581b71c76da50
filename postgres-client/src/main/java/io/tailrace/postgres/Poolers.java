package io.tailrace.postgres;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Finds a pooler that hands out a backend for one transaction at a time. Settings and locks would
 * stay on that backend: other clients would inherit them, and this one would go on without.
 */
final class Poolers {
  /** A busy pool may hand out the same backends by chance, but not round after round. */
  private static final int ROUNDS = 3;

  private static final String REJECTED = "08004";

  private Poolers() {}

  /**
   * Fails unless the connection has a backend to itself. It sets nothing.
   *
   * @param second opens another connection to the same place
   */
  static void requireOwnBackend(Connection first, Queries.Work<Connection> second)
      throws SQLException {
    int own = backend(first);
    boolean pooled;
    try (Connection other = second.run()) {
      pooled = changesOrShares(first, own, other);
    } catch (SQLException e) {
      // A role at its limit, or a full pool of sessions, has no second backend to give.
      pooled = backend(first) != own;
    }
    if (pooled) {
      throw new SQLException(
          "connection.url leads to a pooler in transaction or statement mode, which would pass this"
              + " session's settings and locks to other clients. Connect to PostgreSQL directly, or"
              + " through a pooler in session mode",
          REJECTED);
    }
  }

  private static boolean changesOrShares(Connection first, int own, Connection other)
      throws SQLException {
    for (int round = 0; round < ROUNDS; round++) {
      if (backend(first) != own || backend(other) == own) {
        return true;
      }
    }
    return false;
  }

  /** A plain statement, since a prepared one would stay on a pooled backend. */
  private static int backend(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("SELECT pg_backend_pid()")) {
      result.next();
      return result.getInt(1);
    }
  }
}
