package io.tailrace.sink.postgres.log;

import io.tailrace.sink.postgres.log.FrameQueue.QueuedFrame;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a log up to where it ends now. Connect does not tell a task that offset, so the end is a
 * silence, or a short while of records that were written since.
 */
final class BacklogReader {
  /**
   * Longer than a fetch, and than a source takes to begin the run that was asked for just before.
   */
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  /** A backlog has pauses too, however impatient the task is told to be. */
  private static final Duration FETCH = Duration.ofMillis(300);

  /** Connect seeks between two polls, and a fetch that was under way comes first. */
  private static final Duration SEEK = Duration.ofMillis(1500);

  private final FrameQueue queue;
  private final long began = System.currentTimeMillis();
  private final Duration patience;
  private Duration silence;
  private @Nullable Long deadline;

  /** The inbox has just been rewound. */
  BacklogReader(FrameQueue queue, Duration faultTimeout) {
    this.queue = queue;
    this.patience =
        Collections.max(List.of(FETCH, Collections.min(List.of(faultTimeout, PATIENCE))));
    this.silence = patience.plus(SEEK);
  }

  /** Null at the end. */
  @Nullable QueuedFrame next() throws InterruptedException {
    if (deadline != null && System.nanoTime() - deadline > 0) {
      return null;
    }
    QueuedFrame next = queue.poll(silence);
    silence = patience;
    if (next != null && deadline == null && next.written() >= began) {
      deadline = System.nanoTime() + patience.toNanos();
    }
    return next;
  }
}
