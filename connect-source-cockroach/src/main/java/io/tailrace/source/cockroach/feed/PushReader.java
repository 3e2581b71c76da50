package io.tailrace.source.cockroach.feed;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.reflect.Field;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.util.PGbytea;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;
import org.postgresql.util.ServerErrorMessage;

/**
 * Lets the server push rows with no round trip between them. JDBC cannot do that, as it returns
 * rows only when a batch is full, so this sends one simple query on the stream that the driver has
 * connected and authenticated, and reads the answer itself.
 */
final class PushReader implements FeedReader {
  private static final int FEED_COLUMNS = 3;

  private final PGStream stream;

  /** Whether the ReadyForQuery that follows an error has yet to be read. */
  private boolean started;

  PushReader(Connection connection) throws SQLException {
    try {
      Field field = QueryExecutorBase.class.getDeclaredField("pgStream");
      field.setAccessible(true);
      stream = (PGStream) field.get(connection.unwrap(BaseConnection.class).getQueryExecutor());
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          "This version of the PostgreSQL driver does not allow the push reader. Use the driver"
              + " that comes with the plugin, or set feed.reader=portal.",
          e);
    }
  }

  @Override
  public void start(String statement) throws SQLException {
    byte[] text = (statement + '\0').getBytes(UTF_8);
    try {
      while (started) {
        started = stream.receiveChar() != 'Z';
        stream.skip(stream.receiveInteger4() - Integer.BYTES);
      }
      stream.sendChar('Q');
      stream.sendInteger4(Integer.BYTES + text.length);
      stream.send(text);
      stream.flush();
      started = true;
    } catch (IOException e) {
      throw broken(e);
    }
  }

  @Override
  public RawRow next() throws SQLException {
    try {
      while (true) {
        int type = stream.receiveChar();
        int length = stream.receiveInteger4() - Integer.BYTES;
        switch (type) {
          case 'D' -> {
            return row();
          }
          case 'E' ->
              throw new PSQLException(new ServerErrorMessage(stream.receiveErrorString(length)));
          case 'T', 'N', 'S' -> stream.skip(length);
          case 'C' -> throw Changefeed.ended();
          default -> throw new IOException("unexpected message of type " + type);
        }
      }
    } catch (IOException e) {
      throw broken(e);
    }
  }

  private RawRow row() throws IOException, SQLException {
    if (stream.receiveInteger2() != FEED_COLUMNS) {
      throw new IOException("a row that is not table, key and value");
    }
    byte[] topic = column();
    byte[] key = column();
    byte[] value = column();
    if (value == null) {
      throw new IOException("a row without a value");
    }
    return new RawRow(
        topic == null ? null : new String(topic, UTF_8),
        key == null ? null : PGbytea.toBytes(key),
        PGbytea.toBytes(value));
  }

  private byte @Nullable [] column() throws IOException {
    int length = stream.receiveInteger4();
    return length < 0 ? null : stream.receive(length);
  }

  private static SQLException broken(IOException cause) {
    return new PSQLException(
        "The changefeed's connection broke: " + cause, PSQLState.CONNECTION_FAILURE, cause);
  }
}
