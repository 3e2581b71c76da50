package io.tailrace.source.postgres.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.model.Json;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.encoding.StrayBytes;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Loads SQL files, and runs statements whose results are one column of text. */
public final class Sql {
  /** A line that begins with the relative path of another file stands for that file. */
  private static final Pattern INCLUDE = Pattern.compile("(?m)^( *)\\$\\{([a-z0-9./-]+)}");

  private Sql() {}

  public static String script(Class<?> owner, String name) {
    return read(URI.create("/" + owner.getName().replace('.', '/')).resolve(name + ".sql"));
  }

  private static String read(URI file) {
    try (InputStream in = Objects.requireNonNull(Sql.class.getResourceAsStream(file.getPath()))) {
      return INCLUDE
          .matcher(new String(in.readAllBytes(), UTF_8))
          .replaceAll(
              include ->
                  Matcher.quoteReplacement(
                      read(file.resolve(include.group(2) + ".sql"))
                          .indent(include.group(1).length())
                          .stripTrailing()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A file that holds a query, with at most one parameter. */
  public static String query(Class<?> owner, String name) {
    return script(owner, name).replace("$1", "?");
  }

  public static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = Queries.verbatim(connection)) {
      statement.execute(StrayBytes.sendable(sql));
    }
  }

  /** The values of the first column that are not null. A collection is bound as a text array. */
  public static List<String> column(
      Connection connection, String sql, @Nullable Object... parameters) throws SQLException {
    return Queries.texts(connection, sql, bound(parameters)).stream()
        .filter(Objects::nonNull)
        .toList();
  }

  /** The same for a query that gives users' names or texts, which may have {@link StrayBytes}. */
  public static List<String> texts(
      Connection connection, String query, @Nullable Object... parameters) throws SQLException {
    if (!ServerEncoding.isConvertedFor(connection)) {
      return column(connection, query, parameters);
    }
    ServerEncoding encoding = ServerEncoding.of(connection);
    String raw = "SELECT convert_to(found::text, 'SQL_ASCII') FROM (" + query + "\n) query(found)";
    return Queries.list(connection, raw, row -> row.getBytes(1), bound(parameters)).stream()
        .filter(Objects::nonNull)
        .map(bytes -> encoding.decode(bytes, 0, bytes.length))
        .toList();
  }

  private static Object[] bound(@Nullable Object[] parameters) {
    return Arrays.stream(parameters)
        .map(one -> one instanceof Collection<?> many ? many.toArray(String[]::new) : one)
        .toArray();
  }

  public static String value(Connection connection, String sql, Object... parameters)
      throws SQLException {
    return column(connection, sql, parameters).get(0);
  }

  public static <T> List<T> json(
      Connection connection, Class<T> type, String sql, @Nullable Object... parameters)
      throws SQLException {
    return texts(connection, sql, parameters).stream().map(row -> Json.read(row, type)).toList();
  }

  /** Does some work in a transaction of its own, on a connection in autocommit mode. */
  public static <T> T transaction(Connection connection, Work<T> work) throws SQLException {
    connection.setAutoCommit(false);
    try {
      T result = work.run();
      connection.commit();
      return result;
    } finally {
      if (!connection.isClosed()) {
        connection.rollback();
        connection.setAutoCommit(true);
      }
    }
  }

  /** The list in pieces of at most {@code size}. */
  public static <T> List<List<T>> batches(List<T> all, int size) {
    return IntStream.iterate(0, from -> from < all.size(), from -> from + size)
        .mapToObj(from -> all.subList(from, Math.min(all.size(), from + size)))
        .toList();
  }

  @FunctionalInterface
  public interface Work<T> {
    T run() throws SQLException;
  }
}
