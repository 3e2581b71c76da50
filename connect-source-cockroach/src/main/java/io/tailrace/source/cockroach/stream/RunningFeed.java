package io.tailrace.source.cockroach.stream;

import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.spool.Spool;
import io.tailrace.source.cockroach.feed.Changefeed;
import io.tailrace.source.cockroach.feed.FeedMessage;
import io.tailrace.source.cockroach.feed.MessageQueue;
import io.tailrace.source.cockroach.feed.Subscription;
import io.tailrace.source.cockroach.feed.VersionWindow;
import java.sql.Connection;
import java.sql.SQLException;

/** A changefeed on its own connection, with the window that its row versions gather in. */
final class RunningFeed implements AutoCloseable {
  /** Snapshots advance only between two calls of {@link #gather}, so it must return soon. */
  private static final int MESSAGES_PER_CALL = 10_000;

  private final Pool<Connection> connections;
  private final Connection connection;
  private final Subscription subscription;
  private final Changefeed changefeed;
  private final MessageQueue queue;
  private final VersionWindow window;
  private Position resolved;

  RunningFeed(Pool<Connection> connections, Subscription subscription, Position cursor, Spool spool)
      throws SQLException {
    this.connections = connections;
    this.subscription = subscription;
    connection = connections.open();
    changefeed = subscription.on(connection, cursor);
    queue = new MessageQueue(changefeed);
    window = new VersionWindow(cursor, spool);
    resolved = cursor;
  }

  /** Takes what has arrived, up to a resolved timestamp. Returns whether more may be waiting. */
  boolean gather() throws SQLException {
    for (int i = 0; i < MESSAGES_PER_CALL; i++) {
      FeedMessage message = queue.poll();
      if (message instanceof FeedMessage.Version version) {
        window.add(version);
      } else if (message instanceof FeedMessage.Resolved next) {
        resolved = Position.max(resolved, next.time());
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

  VersionWindow window() {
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
    queue.close();
  }

  @Override
  public void close() {
    interrupt();
    window.close();
  }
}
