package io.tailrace.source.postgres.slot;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/**
 * A position that lies after all that had committed, and that the stream will reach.
 *
 * @param flushed the transactions that are known to lie before it
 * @param own those of the mark itself, which have changed nothing
 */
public record WalHead(Position position, XidSnapshot flushed, List<Long> own) {
  /** The emitting function's own result is not used: Aurora's can be far from any real position. */
  private static final String READ_AND_COMMIT =
      """
      SELECT pg_current_wal_flush_lsn(), pg_current_snapshot(), pg_current_xact_id(),
             pg_logical_emit_message(true, 'tailrace', '')
      """;

  /**
   * Only flushed WAL is streamed. The first commit flushes what others have committed; the second
   * flushes the rest of a record that the position may lie within.
   *
   * @param connection in autocommit, with commits that wait for the local disk
   */
  public static WalHead mark(Connection connection) throws SQLException {
    Commit first = Queries.list(connection, READ_AND_COMMIT, Commit::read).get(0);
    Commit second = Queries.list(connection, READ_AND_COMMIT, Commit::read).get(0);
    return new WalHead(second.flushedBefore, first.seen, List.of(first.xid, second.xid));
  }

  /** Whether every change that a snapshot sees lies before the position. */
  boolean covers(XidSnapshot snapshot) {
    return flushed.missedOf(snapshot).allMatch(own::contains);
  }

  private record Commit(Position flushedBefore, XidSnapshot seen, long xid) {
    static Commit read(ResultSet row) throws SQLException {
      return new Commit(
          Position.parse(row.getString(1)), XidSnapshot.parse(row.getString(2)), row.getLong(3));
    }
  }
}
