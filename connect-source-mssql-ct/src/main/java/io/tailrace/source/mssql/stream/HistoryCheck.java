package io.tailrace.source.mssql.stream;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerLineage;
import io.tailrace.source.mssql.catalog.TrackedCommit;
import io.tailrace.source.mssql.jdbc.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks that a database's history still leads on from a position. A loss is remembered, because
 * its evidence can be gone by the time of a reconnect.
 */
public final class HistoryCheck {
  private static final Logger LOG = LoggerFactory.getLogger(HistoryCheck.class);

  private @Nullable PositionLostException lost;
  private volatile @Nullable DatabaseState lastSeen;

  /** Throws the loss that was found earlier, unless the source has started over since. */
  public void requireNotLost() {
    if (lost != null) {
      throw lost;
    }
  }

  /** The position of a first start, or of one after a loss, which waits for tracking to be on. */
  public Position startingPoint(DatabaseState database) throws SQLException {
    if (database.version().isEmpty() && lost == null) {
      throw new ConnectException(database.trackingOff());
    }
    return Position.counter(database.requireVersion());
  }

  public void forgetLoss() {
    lost = null;
  }

  /**
   * Throws if the database was restored, or is another than the offset's. The version alone cannot
   * tell, as it passes any offset in time.
   *
   * @param exact whether the target is known to have nothing beyond the offset
   */
  public void requireSameHistory(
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
      throw lose("Database " + lineage.name() + " was restored, or is another database");
    }
    if (found.isPresent() && !found.equals(stored)) {
      throw lose(
          "Database %s was restored, or lost commits in a failover: another transaction has taken version %s"
              .formatted(lineage.name(), found.get().version()));
    }
  }

  /** The database's version, if its changes can still be followed from a position. */
  public long versionAfter(Position position, DatabaseState database) {
    if (database.readOnly()) {
      throw new ConnectException(database.notWritable());
    }
    long version = database.version().orElseThrow(() -> lose(database.trackingOff()));
    if (version < position.major()) {
      throw lose(
          "Database %s went back from version %s to %s: it was restored, or its tracking was reset"
              .formatted(database.name(), position, version));
    }
    if (!database.snapshotIsolation() && (lastSeen == null || lastSeen.snapshotIsolation())) {
      LOG.warn(database.snapshotIsolationOff());
    }
    lastSeen = database;
    return version;
  }

  /** How often the position must be stored, so that it does not expire. From any thread. */
  public Duration heartbeatInterval() {
    return lastSeen == null ? Duration.ZERO : lastSeen.heartbeatInterval();
  }

  private PositionLostException lose(String cause) {
    lost = new PositionLostException(cause);
    return lost;
  }
}
