package io.tailrace.sink.postgres.log;

import io.tailrace.core.sink.LogPoint;
import io.tailrace.core.sink.Lookahead;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.metrics.LogMetrics.Activity;
import io.tailrace.sink.postgres.session.FrameQueue;
import io.tailrace.sink.postgres.session.FrameQueue.QueuedFrame;
import io.tailrace.sink.postgres.state.ProgressStore;
import io.tailrace.sink.postgres.state.TableStateStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks for a way past a failure, on a session that has rolled back and still holds its log. */
record FailureRecovery(
    Connection connection,
    String topic,
    ProgressStore progress,
    FrameQueue queue,
    LogMetrics metrics,
    Duration faultTimeout) {
  private static final Logger LOG = LoggerFactory.getLogger(FailureRecovery.class);

  /** Longer than a fetch, and than a source takes to begin a run that was just asked for. */
  private static final long PATIENCE_MILLIS = 2000;

  /** A backlog has pauses too, however impatient the task is told to be. */
  private static final long FETCH_MILLIS = 300;

  /** Connect seeks between two polls, and a fetch that was under way comes first. */
  private static final Duration SEEK = Duration.ofMillis(1500);

  /**
   * Reads the log as far as it takes, and returns whether the next session can get past the
   * failure. Connect does not tell a task where the log ends, so the end is a silence, or a short
   * while of records that were written since.
   */
  boolean plan(SkipPlan skipPlan, Exception failure, LogPoint at)
      throws SQLException, InterruptedException {
    if (skipPlan.planAround(failure, at)) {
      return true;
    }
    Progress stored = progress.load();
    Lookahead lookahead =
        new Lookahead(topic, skipPlan, stored, TableStateStore.load(connection, topic).states());
    connection.rollback();
    LOG.warn(
        "Topic {} cannot be applied further. Looking for a later copy or drop that makes this needless: {}",
        topic,
        failure.getMessage());
    metrics.setActivity(Activity.FAULTY);
    queue.rewind(stored.nextOffset());
    long began = System.currentTimeMillis();
    Duration patience =
        Duration.ofMillis(
            Math.max(FETCH_MILLIS, Math.min(faultTimeout.toMillis(), PATIENCE_MILLIS)));
    Long deadline = null;
    QueuedFrame next = queue.poll(patience.plus(SEEK));
    while (next != null) {
      if (deadline == null && next.written() >= began) {
        deadline = System.nanoTime() + patience.toNanos();
      }
      lookahead.accept(next.offset(), next.value());
      if (skipPlan.planAround(failure, at)) {
        return true;
      }
      next = deadline != null && System.nanoTime() - deadline > 0 ? null : queue.poll(patience);
    }
    return false;
  }
}
