package io.tailrace.source.postgres.slot;

import io.tailrace.core.model.Position;
import io.tailrace.source.postgres.catalog.XidSnapshot;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * The {@link WalHead} marks of one session, for any thread. A mark serves every read that has seen
 * no later transaction, so reads that end together share one, and a quiet source needs no more.
 *
 * <p>A crash loses asynchronous commits that a read may have seen. It also ends this connection, so
 * a read that began after this was opened gets no mark from the server's next life.
 */
public final class SharedHead {
  private final Connection control;
  private volatile @Nullable WalHead last;

  public SharedHead(Connection control) {
    this.control = control;
  }

  /** A position that the stream has yet to reach. */
  public synchronized Position fresh() throws SQLException {
    WalHead head = WalHead.mark(control);
    last = head;
    return head.position();
  }

  /** A position up to which the WAL is flushed, and has all that a snapshot sees. */
  public synchronized Position after(XidSnapshot seen) throws SQLException {
    WalHead head = last;
    return head != null && head.covers(seen) ? head.position() : fresh();
  }

  /** Whether somebody may be waiting for the stream to get beyond a position. */
  public boolean isAfter(Position position) {
    WalHead head = last;
    return head != null && head.position().isAfter(position);
  }
}
