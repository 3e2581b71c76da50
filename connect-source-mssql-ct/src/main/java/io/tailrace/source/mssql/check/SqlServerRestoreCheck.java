package io.tailrace.source.mssql.check;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.source.mssql.catalog.SqlServerLineage;
import io.tailrace.source.mssql.catalog.TrackedCommit;
import io.tailrace.source.mssql.jdbc.Session;
import java.sql.SQLException;
import java.util.Optional;

/**
 * Whether a database has gone on from an offset. Its version alone would pass any offset in time.
 */
public final class SqlServerRestoreCheck {
  private SqlServerRestoreCheck() {}

  /**
   * What shows that it has not.
   *
   * @param exact whether the target is known to have nothing beyond the offset
   */
  public static Optional<String> findEvidence(
      Session session, SqlServerLineage lineage, SourceOffset from, boolean exact)
      throws SQLException {
    Optional<TrackedCommit> stored = TrackedCommit.of(from);
    Optional<TrackedCommit> found =
        stored.isEmpty() ? stored : TrackedCommit.read(session, stored.get().version());
    boolean lostNothing =
        exact
            && found.equals(stored)
            && found.filter(commit -> commit.version() >= from.position().major()).isPresent();
    SqlServerLineage earlier = SqlServerLineage.parse(from.lineage());
    if (!lineage.matches(earlier) && !(lostNothing && lineage.mayBeReplicaOf(earlier))) {
      return Optional.of("Database " + lineage.name() + " was restored, or is another database");
    }
    return found
        .filter(commit -> !found.equals(stored))
        .map(
            commit ->
                ("Database %s was restored, or lost commits in a failover: another transaction has"
                        + " taken version %s")
                    .formatted(lineage.name(), commit.version()));
  }
}
