package io.tailrace.source.cockroach.feed;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads through plain JDBC, at the price of a round trip for each row: a larger fetch would hold
 * rows back until it is full. Nothing is closed here, because closing a feed's result can hang.
 */
final class PortalReader implements FeedReader {
  private final Connection connection;
  private @Nullable ResultSet rows;

  PortalReader(Connection connection) {
    this.connection = connection;
  }

  @Override
  public void start(String sql) throws SQLException {
    connection.setAutoCommit(false);
    connection.rollback();
    Statement statement = Queries.verbatim(connection);
    statement.setFetchSize(1);
    rows = statement.executeQuery(sql);
  }

  @Override
  public RawRow next() throws SQLException {
    ResultSet feed = Objects.requireNonNull(rows);
    if (!feed.next()) {
      throw Changefeed.ended();
    }
    return new RawRow(feed.getString(1), feed.getBytes(2), feed.getBytes(3));
  }
}
