package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * Stops a task whose reading of the catalog keeps ending the connection. A definition that the
 * server cannot print can crash it, and every further try would end all its sessions again.
 */
public final class CrashGuard {
  private static final int MOST_IN_A_ROW = 2;

  private int inARow;

  /** Does the first reading on a new connection. */
  public <T> T attempt(Queries.Work<T> reading) throws SQLException {
    try {
      T result = reading.run();
      inARow = 0;
      return result;
    } catch (SQLException e) {
      inARow = SqlStates.is(e, "08006") ? inARow + 1 : 0;
      if (inARow > MOST_IN_A_ROW) {
        throw new ConnectException(
            """
            The source's connection ended %d times in a row while its catalog was read. If the \
            server's log shows a crash, drop the default, constraint, index or view that has a constant \
            of a composite type whose attribute has since been given another type. Then restart the \
            task; nothing is lost."""
                .formatted(inARow),
            e);
      }
      throw e;
    }
  }
}
