package io.tailrace.source.mssql.catalog;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.util.Optional;

/**
 * The transaction that took a version. A database that has lost commits gives their versions to
 * other transactions, which shows even where its {@link SqlServerLineage} is as it was.
 *
 * @param transaction its id and the time of its commit
 */
public record TrackedCommit(long version, String transaction) {
  private static final String NOTE = "commit";

  private static final String QUERY =
      "SELECT c.xdes_id, c.commit_time FROM sys.dm_tran_commit_table AS c WHERE c.commit_ts = ?";

  /** Empty if it has been cleaned up, or the server does not show it to this login. */
  public static Optional<TrackedCommit> read(Session session, long version) throws SQLException {
    try {
      Session.RowMapper<TrackedCommit> mapper =
          row ->
              new TrackedCommit(
                  version, row.getLong(1) + "@" + row.getObject(2, LocalDateTime.class));
      return session.list(QUERY, mapper, version).stream().findFirst();
    } catch (SQLException e) {
      if (SqlServerErrors.isTransient(e)) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** The last one that was stored in the offset. */
  public static Optional<TrackedCommit> of(SourceOffset offset) {
    return Optional.ofNullable(offset.notes().get(NOTE))
        .map(note -> note.split(" ", 2))
        .map(parts -> new TrackedCommit(Long.parseLong(parts[0]), parts[1]));
  }

  public void note(Feed feed) {
    feed.note(NOTE, version + " " + transaction);
  }
}
