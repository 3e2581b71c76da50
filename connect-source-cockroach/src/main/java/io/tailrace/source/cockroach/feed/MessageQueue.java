package io.tailrace.source.cockroach.feed;

import io.tailrace.core.runtime.DaemonThreads;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Reads a feed on a thread of its own, so that taking messages never waits. When it is full the
 * thread stops reading, and TCP slows the server down.
 */
public final class MessageQueue implements AutoCloseable {
  private static final int CAPACITY_BYTES = 8 << 20;

  private final Queue<FeedMessage> messages = new ConcurrentLinkedQueue<>();
  private final Semaphore room = new Semaphore(CAPACITY_BYTES);
  private final Thread thread;
  private volatile @Nullable Throwable failure;

  public MessageQueue(Changefeed feed) {
    thread = DaemonThreads.start("tailrace-changefeed", () -> fill(feed));
  }

  /** The next message, or null if none has arrived. A failure follows the messages before it. */
  public @Nullable FeedMessage poll() throws SQLException {
    Throwable ended = failure;
    FeedMessage message = messages.poll();
    if (message != null) {
      room.release(weight(message));
    } else if (ended instanceof SQLException e) {
      throw e;
    } else if (ended instanceof RuntimeException e) {
      throw e;
    } else if (ended != null) {
      throw new IllegalStateException("The changefeed's reader stopped: " + ended, ended);
    }
    return message;
  }

  /** The thread ends once the feed's connection is aborted too. */
  @Override
  public void close() {
    thread.interrupt();
  }

  private void fill(Changefeed feed) {
    try {
      while (true) {
        FeedMessage message = feed.next();
        room.acquire(weight(message));
        messages.add(message);
      }
    } catch (SQLException | InterruptedException | RuntimeException | Error e) {
      failure = e;
    }
  }

  private static int weight(FeedMessage message) {
    return message instanceof FeedMessage.Version version
        ? Math.min(version.weight(), CAPACITY_BYTES)
        : 64;
  }
}
