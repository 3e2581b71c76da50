package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * A database snapshot that a session holds, and that other transactions can adopt.
 *
 * @param xids tell it from one that has got its name after a restart of the server
 */
record ExportedView(String name, XidSnapshot xids) {
  /** Begins a transaction that sees a snapshot, and returns what it sees. */
  static XidSnapshot adopt(Connection connection, String name) throws SQLException {
    connection.setAutoCommit(false);
    String commands =
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT %s; SELECT pg_current_snapshot()"
            .formatted(Quote.literal(name));
    try {
      return XidSnapshot.parse(
          Queries.listLast(connection, commands, row -> row.getString(1)).get(0));
    } catch (SQLException e) {
      if (SqlStates.is(e, "22023", "42704", "55000")) {
        throw ended();
      }
      throw e;
    }
  }

  /** Begins a transaction that sees it. */
  void enter(Connection connection) throws SQLException {
    if (!adopt(connection, name).equals(xids)) {
      throw ended();
    }
  }

  private static SnapshotAbortedException ended() {
    return new SnapshotAbortedException("the session that held the database snapshot has ended");
  }
}
