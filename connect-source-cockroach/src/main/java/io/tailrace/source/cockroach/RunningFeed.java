package io.tailrace.source.cockroach;

import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.spool.Spool;
import io.tailrace.source.cockroach.feed.Changefeed;
import io.tailrace.source.cockroach.feed.Inbox;
import io.tailrace.source.cockroach.feed.Message;
import io.tailrace.source.cockroach.feed.Window;
import java.sql.Connection;
import java.sql.SQLException;

/** A feed on its own connection, with the window that its versions gather in. */
final class RunningFeed implements AutoCloseable {
  /** Copies advance only between two calls of {@link #gather}, so it must not go on for long. */
  private static final int MESSAGES_PER_CALL = 10_000;

  private final Pool<Connection> connections;
  private final Connection connection;
  private final Subscription subscription;
  private final Changefeed changefeed;
  private final Inbox inbox;
  private final Window window;
  private Position resolved;

  RunningFeed(
      Pool<Connection> connections,
      Subscription subscription,
      Position cursor,
      CockroachConfig config,
      Spool spool)
      throws SQLException {
    this.connections = connections;
    this.subscription = subscription;
    connection = connections.open();
    changefeed = subscription.on(connection, cursor, config);
    inbox = new Inbox(changefeed);
    window = new Window(cursor, spool);
    resolved = cursor;
  }

  /** Takes what has arrived, up to the next mark, and returns whether more may be waiting. */
  boolean gather() throws SQLException {
    for (int i = 0; i < MESSAGES_PER_CALL; i++) {
      Message message = inbox.poll();
      if (message instanceof Message.Version version) {
        window.add(version);
      } else if (message instanceof Message.Resolved mark) {
        resolved = Position.max(resolved, mark.time());
        break;
      } else {
        return false;
      }
    }
    return true;
  }

  /** The window has every change up to here. */
  Position resolved() {
    return resolved;
  }

  Window window() {
    return window;
  }

  Subscription subscription() {
    return subscription;
  }

  boolean marksJsonNull() {
    return changefeed.marksJsonNull();
  }

  /** Ends the reading thread of a task that stops. From any thread. */
  void interrupt() {
    connections.end(connection);
    inbox.close();
  }

  @Override
  public void close() {
    interrupt();
    window.close();
  }
}
