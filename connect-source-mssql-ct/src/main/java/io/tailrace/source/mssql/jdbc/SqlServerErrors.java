package io.tailrace.source.mssql.jdbc;

import com.microsoft.sqlserver.jdbc.SQLServerError;
import com.microsoft.sqlserver.jdbc.SQLServerException;
import io.tailrace.core.runtime.ServerLimit;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** SQL Server's error numbers, by what they call for. */
public final class SqlServerErrors {
  /** The link, a failover, or one of Azure's limits. */
  private static final Set<Integer> RECONNECT =
      Set.of(
          64, 233, 4060, 4221, 10053, 10054, 10928, 10929, 40020, 40143, 40166, 40197, 40501, 40540,
          40613, 42108, 42109, 49918, 49919, 49920);

  /**
   * A killed session, and a server or database that is starting, stopping, being restored or
   * changing its role in an availability group.
   */
  private static final Set<Integer> UNAVAILABLE =
      Set.of(596, 921, 922, 927, 952, 976, 983, 988, 6005, 18401);

  /** A deadlock, a lock timeout, or a snapshot that DDL or a change of the option has broken. */
  private static final Set<Integer> REDO =
      Set.of(1205, 1222, 3950, 3952, 3953, 3956, 3957, 3958, 3961, 3966);

  private static final Set<Integer> DENIED = Set.of(229, 230, 262, 297, 300);
  private static final int NO_SUCH_OBJECT = 208;
  private static final String CANCELLED = "HY008";

  /** Higher ones are of the server's resources or hardware. */
  private static final int HIGHEST_USER_SEVERITY = 16;

  /** From here on, an error ends its session. */
  private static final int LOWEST_FATAL_SEVERITY = 20;

  private static final ServerLimit FATAL =
      new ServerLimit("Repair what SQL Server's error log names", ServerLimit.Patience.USUAL);

  private SqlServerErrors() {}

  public static boolean isTransient(SQLException failure) {
    return passes(failure) || limit(failure).isPresent();
  }

  /** An error that ends the session may come of a failover, or of a damaged page. */
  public static Optional<ServerLimit> limit(SQLException failure) {
    return severity(failure)
        .filter(severity -> severity >= LOWEST_FATAL_SEVERITY && !passes(failure))
        .map(fatal -> FATAL);
  }

  private static boolean passes(SQLException failure) {
    int number = failure.getErrorCode();
    if (number == 0) {
      return failure instanceof SQLTransientException
          || failure.getCause() instanceof IOException
          || Objects.toString(failure.getSQLState(), "").startsWith("08")
          || CANCELLED.equals(failure.getSQLState());
    }
    return RECONNECT.contains(number) || UNAVAILABLE.contains(number) || REDO.contains(number);
  }

  /** Whether the server refused the statement itself, or a value that it came across. */
  public static boolean isOfStatement(SQLException failure) {
    return !passes(failure)
        && severity(failure).filter(severity -> severity <= HIGHEST_USER_SEVERITY).isPresent();
  }

  /** Empty for an error of the driver's own. */
  private static Optional<Integer> severity(SQLException failure) {
    return failure instanceof SQLServerException server
        ? Optional.ofNullable(server.getSQLServerError()).map(SQLServerError::getErrorSeverity)
        : Optional.empty();
  }

  public static boolean isDenied(SQLException failure) {
    return DENIED.contains(failure.getErrorCode());
  }

  public static boolean isMissingObject(SQLException failure) {
    return failure.getErrorCode() == NO_SUCH_OBJECT;
  }
}
