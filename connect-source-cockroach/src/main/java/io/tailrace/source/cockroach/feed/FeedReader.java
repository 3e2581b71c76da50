package io.tailrace.source.cockroach.feed;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows of a statement that never ends, each as soon as it arrives. A reader takes over
 * its connection; {@link Connection#abort} is the only way to stop it.
 */
public interface FeedReader {

  /** One row of a feed. A resolved mark has neither topic nor key. */
  @SuppressWarnings("ArrayRecordComponent") // Handed on once, never compared.
  record RawRow(@Nullable String topic, byte @Nullable [] key, byte[] value) {}

  /** Sends the statement. May be called again after the server has refused one. */
  void start(String statement) throws SQLException;

  /** Waits for the next row. The end of the statement is an error, since feeds do not end. */
  RawRow next() throws SQLException;

  /** The two ways to read, as the setting names them. */
  enum Kind {
    PUSH,
    PORTAL;

    public FeedReader on(Connection connection) throws SQLException {
      return this == PUSH ? new PushReader(connection) : new PortalReader(connection);
    }
  }
}
