package io.tailrace.source.mssql.row;

import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import java.sql.SQLException;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * Reads tables, and then asks the catalog whether what was read can be trusted. DDL is not part of
 * a database snapshot, and without one a cleanup can remove changes during a read, with no error.
 *
 * @param isolated whether to read from one database snapshot
 */
public record CheckedRead(boolean isolated, Pool.Work<Session, Boolean> stillValid) {
  /** The work's result; empty if the tables changed under it, whether or not that made it fail. */
  public <T> Optional<T> run(Session session, Pool.Work<Session, T> work) throws SQLException {
    try {
      if (isolated) {
        session.beginSnapshot();
      }
      T result = work.on(session);
      boolean valid = stillValid.on(session);
      if (isolated) {
        session.endTransaction();
      }
      return valid ? Optional.of(result) : Optional.empty();
    } catch (SQLException | ConnectException failure) {
      if (isDueToChange(failure, session)) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  private boolean isDueToChange(Exception failure, Session session) throws SQLException {
    if (failure instanceof PositionLostException
        || (failure instanceof SQLException sql && SqlServerErrors.isTransient(sql))) {
      return false;
    }
    session.endTransaction();
    return !stillValid.on(session);
  }
}
