package io.tailrace.source.postgres.slot;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;

/** Finds a position that lies after all that has committed, and that the stream will reach. */
public final class WalHead {
  /** The emitting function's own result is not used: Aurora's can be far from any real position. */
  private static final String READ_AND_COMMIT =
      "SELECT pg_current_wal_flush_lsn(), pg_logical_emit_message(true, 'tailrace', '')";

  private WalHead() {}

  /**
   * Only flushed WAL is streamed. The first commit flushes what others have committed; the second
   * flushes the rest of a record that the position may lie within.
   *
   * @param connection in autocommit, with commits that wait for the local disk
   */
  public static Position mark(Connection connection) throws SQLException {
    Queries.texts(connection, READ_AND_COMMIT);
    return Position.parse(Queries.text(connection, READ_AND_COMMIT));
  }
}
