package io.tailrace.source.mssql.catalog;

import io.tailrace.source.mssql.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A database's settings and its Change Tracking version.
 *
 * @param version empty while tracking is off. Zero is a version like any other
 * @param retention empty if the login cannot see the setting
 */
public record DatabaseState(
    String name,
    String user,
    OptionalLong version,
    boolean readOnly,
    boolean snapshotIsolation,
    Optional<Duration> retention,
    boolean cleanup) {

  static final Duration SHORTEST_RETENTION = Duration.ofMinutes(1);
  private static final Duration FASTEST_HEARTBEAT = Duration.ofSeconds(5);
  private static final Duration SLOWEST_HEARTBEAT = Duration.ofMinutes(5);
  private static final List<ChronoUnit> UNITS =
      List.of(ChronoUnit.MINUTES, ChronoUnit.HOURS, ChronoUnit.DAYS);

  /** By name, because in Azure SQL the id in sys.databases need not be DB_ID(). */
  private static final String QUERY =
      """
      SELECT DB_NAME(), USER_NAME(), CHANGE_TRACKING_CURRENT_VERSION(),
        CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(128)),
        d.snapshot_isolation_state, r.retention_period, r.retention_period_units, r.is_auto_cleanup_on
      FROM sys.databases AS d
      LEFT JOIN sys.change_tracking_databases AS r ON r.database_id = DB_ID()
      WHERE d.name = DB_NAME()""";

  public static DatabaseState read(Session session) throws SQLException {
    return session.list(QUERY, DatabaseState::of).get(0);
  }

  private static DatabaseState of(ResultSet row) throws SQLException {
    String name = row.getString(1);
    String user = row.getString(2);
    OptionalLong version = SqlServerCatalog.version(row, 3);
    boolean readOnly = "READ_ONLY".equals(row.getString(4));
    boolean snapshotIsolation = row.getInt(5) == 1;
    int period = row.getInt(6);
    Optional<Duration> retention =
        row.wasNull()
            ? Optional.empty()
            : Optional.of(Duration.of(period, UNITS.get(row.getInt(7) - 1)));
    return new DatabaseState(
        name, user, version, readOnly, snapshotIsolation, retention, row.getBoolean(8));
  }

  /** The version, for a reader that leaves it to the next poll to deal with tracking being off. */
  public long requireVersion() throws SQLException {
    return version.orElseThrow(() -> new SQLTransientException(trackingOff()));
  }

  /** How often a quiet source must store its version to stay within the retention period. */
  public Duration heartbeatInterval() {
    if (retention.isPresent() && !cleanup) {
      return SLOWEST_HEARTBEAT;
    }
    Duration quarter = retention.orElse(SHORTEST_RETENTION).dividedBy(4);
    return Collections.max(
        List.of(FASTEST_HEARTBEAT, Collections.min(List.of(SLOWEST_HEARTBEAT, quarter))));
  }

  public String trackingOff() {
    return "Change Tracking is off in database %s. Run: ALTER DATABASE %s SET CHANGE_TRACKING = ON"
        .formatted(name, Session.quote(name));
  }

  public String notWritable() {
    return ("Database %s is read-only, and a replica's Change Tracking versions cannot be trusted."
            + " Connect to the primary, without applicationIntent=ReadOnly, or run:"
            + " ALTER DATABASE %s SET READ_WRITE")
        .formatted(name, Session.quote(name));
  }

  public String snapshotIsolationOff() {
    return ("Snapshot isolation is off in database %s, so reads take locks, and the target can show"
            + " parts of transactions until the next poll. Run:"
            + " ALTER DATABASE %s SET ALLOW_SNAPSHOT_ISOLATION ON")
        .formatted(name, Session.quote(name));
  }
}
