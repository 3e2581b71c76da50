package io.tailrace.sink.postgres.snapshot;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.state.SnapshotStep;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A slow part of a snapshot's end, as SQL that any session can run in one transaction.
 *
 * @param tables the ids of the tables that it works on
 * @param onDuplicate makes way for a second try, if the first meets a key twice
 * @param exclusive it locks its table against all other jobs, so it follows those planned before it
 */
public record EndJob(
    SnapshotStep step,
    List<String> tables,
    String sql,
    @Nullable String onDuplicate,
    boolean exclusive) {
  private static final Logger LOG = LoggerFactory.getLogger(EndJob.class);

  EndJob(SnapshotStep step, List<String> tables, String sql) {
    this(step, tables, sql, null, false);
  }

  /** Does not commit. */
  public void run(Connection session) throws SQLException {
    LOG.debug("{}", sql);
    if (onDuplicate == null) {
      Queries.executeVerbatim(session, sql);
      return;
    }
    Savepoint start = session.setSavepoint();
    try {
      Queries.executeVerbatim(session, sql);
    } catch (SQLException e) {
      if (!SqlStates.is(e, "23505")) {
        throw e;
      }
      session.rollback(start);
      Queries.executeVerbatim(session, onDuplicate + ";\n" + sql);
    }
    session.releaseSavepoint(start);
  }
}
