package io.tailrace.sink.postgres.log;

import io.tailrace.core.sink.LogPoint;
import io.tailrace.core.sink.Lookahead;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.sink.postgres.log.FrameQueue.QueuedFrame;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.metrics.LogMetrics.Activity;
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
    FrameQueue inbox,
    LogMetrics metrics,
    Duration faultTimeout) {
  private static final Logger LOG = LoggerFactory.getLogger(FailureRecovery.class);

  /**
   * Reads the log as far as it takes, and returns whether the next session can get past the
   * failure.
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
    inbox.rewind(stored.nextOffset());
    BacklogReader end = new BacklogReader(inbox, faultTimeout);
    for (QueuedFrame next = end.next(); next != null; next = end.next()) {
      lookahead.accept(next.offset(), next.value());
      if (skipPlan.planAround(failure, at)) {
        return true;
      }
    }
    return false;
  }
}
