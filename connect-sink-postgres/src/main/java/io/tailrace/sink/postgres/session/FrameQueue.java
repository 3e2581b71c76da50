package io.tailrace.sink.postgres.session;

import io.tailrace.core.log.Frame;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Carries a partition's records from Connect's thread to their reader, and requests to seek back.
 * From such a request until Connect's thread has taken it, records are from the old place and
 * dropped.
 */
public final class FrameQueue {
  /**
   * Enough to keep the target busy while Connect fetches and converts more. Frames wait packed, and
   * their reader unpacks one at a time.
   */
  private static final long MOST_BYTES = 2 << 20;

  private static final int OVERHEAD = 256;

  private final Deque<QueuedFrame> queue = new ArrayDeque<>();
  private long bytes;
  private boolean accepting;
  private OptionalLong seek = OptionalLong.empty();

  /**
   * A record of the partition.
   *
   * @param written Kafka's timestamp, in milliseconds since 1970
   * @param recent it was written after the task started
   */
  public record QueuedFrame(long offset, @Nullable Object value, long written, boolean recent) {
    int size() {
      return OVERHEAD + Frame.heldBytes(value);
    }
  }

  /** Never blocks: a caller keeps the queue bounded by {@link #awaitRoom}. */
  public synchronized void add(QueuedFrame frame) {
    if (accepting) {
      queue.add(frame);
      bytes += frame.size();
      notifyAll();
    }
  }

  /** Waits until more records are wanted, and returns whether they are. */
  public synchronized boolean awaitRoom(Duration limit) {
    return TimedWait.until(
        this, () -> seek.isPresent() || (accepting && bytes < MOST_BYTES), limit);
  }

  /** The offset that records must come from next, if that has changed. */
  public synchronized OptionalLong takeSeek() {
    OptionalLong taken = seek;
    seek = OptionalLong.empty();
    accepting |= taken.isPresent();
    return taken;
  }

  public synchronized @Nullable QueuedFrame poll(Duration limit) throws InterruptedException {
    if (!TimedWait.until(this, () -> !queue.isEmpty(), limit)) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      return null;
    }
    QueuedFrame next = queue.remove();
    bytes -= next.size();
    notifyAll();
    return next;
  }

  /** Drops all records, and wants none until {@link #rewind}. */
  public synchronized void suspend() {
    queue.clear();
    bytes = 0;
    accepting = false;
    seek = OptionalLong.empty();
  }

  public synchronized void rewind(long offset) {
    suspend();
    seek = OptionalLong.of(offset);
    notifyAll();
  }
}
