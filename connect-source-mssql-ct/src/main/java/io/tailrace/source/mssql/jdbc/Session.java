package io.tailrace.source.mssql.jdbc;

import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import io.tailrace.source.mssql.config.SqlServerUrl;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection. Autocommit stays on: the driver's implicit transactions would not begin at a
 * SELECT without a table, and the version would then be read outside the database snapshot.
 */
public final class Session implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Session.class);

  /** In a conflict over locks, the connector gives way to the application. */
  private static final String YIELD = "SET LOCK_TIMEOUT 10000; SET DEADLOCK_PRIORITY LOW";

  private final Connection connection;

  /** Takes one row, and tells whether it wants more. */
  public interface RowReader {
    boolean read(ResultSet row) throws SQLException;
  }

  /** Makes a value of one row. */
  public interface RowMapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  private Session(Connection connection) {
    this.connection = connection;
  }

  public static Session connect(SqlServerUrl server) throws SQLException {
    Properties properties = new Properties();
    properties.putAll(server.properties());
    Session session = new Session(new SQLServerDriver().connect(server.jdbcUrl(), properties));
    try {
      session.execute(YIELD);
      return session;
    } catch (SQLException e) {
      session.close();
      throw e;
    }
  }

  /** A name as a statement takes it. */
  public static String quote(String name) {
    return '[' + name.replace("]", "]]") + ']';
  }

  /** Begins a transaction that sees one database snapshot. */
  public void beginSnapshot() throws SQLException {
    execute("SET TRANSACTION ISOLATION LEVEL SNAPSHOT; BEGIN TRANSACTION");
  }

  /** Also makes the session fit for use after a statement has failed. Nothing was written. */
  public void endTransaction() throws SQLException {
    execute("IF @@TRANCOUNT > 0 ROLLBACK; SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  }

  public <T> List<T> list(String sql, RowMapper<T> mapper, Object... parameters)
      throws SQLException {
    List<T> values = new ArrayList<>();
    read(sql, List.of(parameters), row -> values.add(mapper.map(row)));
    return values;
  }

  /** Streams the rows of one SELECT. */
  public void read(String sql, List<Object> parameters, RowReader reader) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < parameters.size(); i++) {
        statement.setObject(i + 1, parameters.get(i));
      }
      ResultSet rows = statement.executeQuery();
      boolean more = rows.next();
      try {
        while (more && reader.read(rows)) {
          more = rows.next();
        }
      } finally {
        // After a fatal error the connection is closed, and a failed cancel would hide that error.
        if (more && !connection.isClosed()) {
          // Closing alone would read the rest of the result.
          statement.cancel();
        }
      }
    }
  }

  /** Not prepared, because a SET within a procedure call is undone at its end. */
  private void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** From any thread; a call that is waiting for the server then fails. */
  @Override
  public void close() {
    try {
      connection.abort(Runnable::run);
    } catch (SQLException e) {
      LOG.debug("A connection did not close cleanly", e);
    }
  }
}
