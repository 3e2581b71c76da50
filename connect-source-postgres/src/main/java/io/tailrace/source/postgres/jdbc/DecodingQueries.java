package io.tailrace.source.postgres.jdbc;

import io.tailrace.core.model.Json;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.encoding.StrayBytes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs statements that carry users' names or texts. In a database that is not UTF-8 those may hold
 * {@link StrayBytes}, at which the server would fail a plain query.
 */
public final class DecodingQueries {
  private DecodingQueries() {}

  public static void execute(Connection connection, String commands) throws SQLException {
    Queries.executeVerbatim(connection, StrayBytes.sendable(commands));
  }

  /** The values of the first column that are not null. */
  @SuppressWarnings("NullAway") // It cannot see across modules that Queries takes null parameters.
  public static List<String> texts(
      Connection connection, String query, @Nullable Object... parameters) throws SQLException {
    ServerEncoding encoding = ServerEncoding.of(connection);
    String sql =
        ServerEncoding.isConvertedFor(connection)
            ? "SELECT convert_to(found::text, 'SQL_ASCII') FROM (" + query + "\n) query(found)"
            : query;
    return Queries.list(connection, sql, row -> row.getBytes(1), parameters).stream()
        .filter(Objects::nonNull)
        .map(bytes -> encoding.decode(bytes, 0, bytes.length))
        .toList();
  }

  /** Reads a query that gives one JSON object a row. */
  public static <T> List<T> json(
      Connection connection, Class<T> type, String query, @Nullable Object... parameters)
      throws SQLException {
    return texts(connection, query, parameters).stream().map(row -> Json.read(row, type)).toList();
  }
}
