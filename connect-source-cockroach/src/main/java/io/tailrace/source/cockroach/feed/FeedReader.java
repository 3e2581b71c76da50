package io.tailrace.source.cockroach.feed;

import io.tailrace.source.cockroach.config.CockroachSettings.ReaderKind;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows of a statement that never ends, each as soon as it arrives. A reader takes over
 * its connection; {@link Connection#abort} is the only way to stop it.
 */
public interface FeedReader {

  /** One row of a feed. A resolved timestamp has neither topic nor key. */
  @SuppressWarnings("ArrayRecordComponent") // Handed on once, never compared.
  record RawRow(@Nullable String topic, byte @Nullable [] key, byte[] value) {}

  /** Sends the statement. May be called again after the server has refused one. */
  void start(String statement) throws SQLException;

  /** Waits for the next row. The end of the statement is an error, since feeds do not end. */
  RawRow next() throws SQLException;

  static FeedReader of(ReaderKind kind, Connection connection) throws SQLException {
    return kind == ReaderKind.PUSH ? new PushReader(connection) : new PortalReader(connection);
  }
}
