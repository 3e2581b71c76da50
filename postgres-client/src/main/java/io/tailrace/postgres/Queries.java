package io.tailrace.postgres;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs one statement with its parameters, and closes what it opened. A collection of strings is
 * bound as a text array.
 */
public final class Queries {
  private Queries() {}

  /** Reads the current row of a result. */
  @FunctionalInterface
  public interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** Statements that belong together. */
  @FunctionalInterface
  public interface Work<T> {
    T run() throws SQLException;
  }

  /** Work on a database that has no result. */
  @FunctionalInterface
  public interface Action {
    void run() throws SQLException;
  }

  public static <T> List<T> list(
      Connection connection, String sql, RowReader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, parameters);
      return rows(statement.executeQuery(), reader);
    }
  }

  /** The same for commands and then one query, which all take one round trip. */
  public static <T> List<T> listLast(
      Connection connection, String sql, RowReader<T> reader, @Nullable Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, parameters);
      boolean isQuery = statement.execute();
      while (!isQuery && statement.getUpdateCount() >= 0) {
        isQuery = statement.getMoreResults();
      }
      return rows(statement.getResultSet(), reader);
    }
  }

  private static <T> List<T> rows(ResultSet result, RowReader<T> reader) throws SQLException {
    try (result) {
      List<T> rows = new ArrayList<>();
      while (result.next()) {
        rows.add(reader.read(result));
      }
      return rows;
    }
  }

  /** The first column of each row. */
  public static List<String> texts(
      Connection connection, String sql, @Nullable Object... parameters) throws SQLException {
    return list(connection, sql, row -> row.getString(1), parameters);
  }

  /** The first column of the first row, which must exist. */
  public static String text(Connection connection, String sql, @Nullable Object... parameters)
      throws SQLException {
    return texts(connection, sql, parameters).get(0);
  }

  /** Whether the query has a row whose first column is true. */
  public static boolean holds(Connection connection, String sql, @Nullable Object... parameters)
      throws SQLException {
    return list(connection, sql, row -> row.getBoolean(1), parameters).contains(true);
  }

  /** Returns the number of rows that the statement changed, or -1 if it is a query. */
  public static int execute(Connection connection, String sql, @Nullable Object... parameters)
      throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      bind(statement, parameters);
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  /**
   * Runs commands as they are written, so that a question mark or a brace means nothing to JDBC.
   */
  public static void executeVerbatim(Connection connection, String commands) throws SQLException {
    try (Statement statement = verbatim(connection)) {
      statement.execute(commands);
    }
  }

  /** Does the work in a transaction of its own, on a connection in autocommit mode. */
  public static <T> T inTransaction(Connection connection, Work<T> work) throws SQLException {
    connection.setAutoCommit(false);
    try {
      T result = work.run();
      connection.setAutoCommit(true); // Commits.
      return result;
    } catch (SQLException | RuntimeException e) {
      if (!connection.isClosed()) {
        connection.rollback();
        connection.setAutoCommit(true);
      }
      throw e;
    }
  }

  /** Splits a list into batches of at most {@code size}, for one statement each. */
  public static <T> List<List<T>> batches(List<T> all, int size) {
    return IntStream.iterate(0, from -> from < all.size(), from -> from + size)
        .mapToObj(from -> all.subList(from, Math.min(all.size(), from + size)))
        .toList();
  }

  /** A statement that sends SQL as written, without JDBC's escapes. The caller closes it. */
  public static Statement verbatim(Connection connection) throws SQLException {
    Statement statement = connection.createStatement();
    statement.setEscapeProcessing(false);
    return statement;
  }

  private static void bind(PreparedStatement statement, @Nullable Object[] parameters)
      throws SQLException {
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(
          i + 1,
          parameters[i] instanceof Collection<?> many
              ? many.toArray(String[]::new)
              : parameters[i]);
    }
  }
}
