package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.source.api.Rows;
import java.sql.SQLException;

/**
 * How many rows of a table one read takes, for any thread. Their size on disk says little where
 * values are compressed, so it is learnt: there is no limit until a read has overflowed.
 */
final class RowBudget {
  static final long UNLIMITED = Long.MAX_VALUE;

  private volatile long rows = UNLIMITED;

  /** A read of at most some rows. */
  interface Read<T> {
    T of(long rows) throws SQLException;
  }

  /** Repeats a read with fewer rows until they fit. */
  <T> T fit(Rows out, Read<T> read) throws SQLException {
    while (true) {
      try {
        return read.of(rows);
      } catch (RowCopier.Overflow e) {
        rows = e.fitting();
        out.clear();
      }
    }
  }

  /** A read that stopped at a limit has taken these bytes, of the size that it was asked for. */
  void reached(long limit, long bytes, long size) {
    if (bytes < size / 2) {
      rows = 2 * limit;
    }
  }
}
