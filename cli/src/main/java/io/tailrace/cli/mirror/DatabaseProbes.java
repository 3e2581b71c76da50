package io.tailrace.cli.mirror;

import io.tailrace.cli.control.CommandException;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.postgresql.PGConnection;

/** What a mirror asks its databases before it starts any server. */
final class DatabaseProbes {
  private static final String NO_SUCH_DATABASE = "3D000";
  private static final String LOCK = "SELECT pg_catalog.pg_try_advisory_xact_lock(?)";

  private DatabaseProbes() {}

  static boolean isCockroach(ConnectionUrl source) {
    try (Connection connection = open(source)) {
      return connection.unwrap(PGConnection.class).getParameterStatus("crdb_version") != null;
    } catch (SQLException e) {
      throw unreachable("source", source, e);
    }
  }

  /** Two addresses can lead to one database. Only then do its sessions contend for a lock. */
  static boolean isSameDatabase(ConnectionUrl source, ConnectionUrl target) {
    long key = ThreadLocalRandom.current().nextLong();
    try (Connection holder = open(source)) {
      holder.setAutoCommit(false);
      return Queries.holds(holder, LOCK, key) && isTaken(target, key);
    } catch (SQLException e) {
      throw unreachable("source", source, e);
    }
  }

  private static boolean isTaken(ConnectionUrl target, long key) {
    try (Connection connection = open(target)) {
      return !Queries.holds(connection, LOCK, key);
    } catch (SQLException e) {
      // The sink creates a missing database, or says how to have it do so.
      if (SqlStates.is(e, NO_SUCH_DATABASE)) {
        return false;
      }
      throw unreachable("target", target, e);
    }
  }

  private static Connection open(ConnectionUrl url) throws SQLException {
    return Sessions.openUnpinned(url, "tailrace mirror", Map.of());
  }

  private static CommandException unreachable(String side, ConnectionUrl url, SQLException e) {
    return new CommandException(
        "Cannot connect to the " + side + " " + url + ": " + e.getMessage(), e);
  }
}
