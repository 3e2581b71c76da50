package io.tailrace.sink.postgres.log;

import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.load.LoaderPool;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.metrics.LogMetrics.Activity;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.session.FrameQueue;
import io.tailrace.sink.postgres.session.SessionThread;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import org.apache.kafka.connect.errors.ConnectException;

/**
 * Applies one log on a thread of its own, through one {@link LogSession} after another. So
 * Connect's thread converts the next frames meanwhile, keeps its place in the consumer group
 * through a long statement, and can always stop.
 */
public final class LogThread {
  private static final Duration FENCE_WAIT = Duration.ofMillis(500);

  private final String topic;
  private final SinkConfig config;
  private final SinkMetrics taskMetrics;
  private final LogMetrics metrics;
  private final WriterFence fence;
  private final LoaderPool loaders;
  private final FrameQueue queue = new FrameQueue();
  private final SkipPlan skipPlan = new SkipPlan();
  private final Headway headway = new Headway();
  private final SessionThread thread;
  private boolean auditDue;

  public LogThread(String topic, SinkConfig config, SinkMetrics taskMetrics, LoaderPool loaders) {
    this.topic = topic;
    this.config = config;
    this.loaders = loaders;
    this.taskMetrics = taskMetrics;
    this.metrics = taskMetrics.add(topic);
    this.fence = new WriterFence(topic, config.shape());
    this.thread =
        new SessionThread(
            topic, "Topic " + topic, config, taskMetrics, this::follow, this::suspend);
  }

  public void start() {
    thread.start();
  }

  public FrameQueue queue() {
    return queue;
  }

  /** For the consumer group, where the end of the log is taken to mean that nothing is pending. */
  public Optional<Long> finishedOffset() {
    return metrics.progress().map(Progress::finishedOffset);
  }

  public void check() {
    thread.check();
  }

  public void stop() {
    thread.stop();
    taskMetrics.remove(topic);
  }

  public void awaitEnd(Duration limit) throws InterruptedException {
    thread.awaitEnd(limit);
  }

  /** Returning ends the session, and another follows unless the thread is stopping. */
  private void follow(TargetSession session) throws SQLException, InterruptedException {
    awaitFence(session.connection());
    try (LogSession log =
        new LogSession(session, fence, config, queue, metrics, skipPlan, headway, loaders)) {
      try {
        log.resume(auditDue);
        auditDue = false;
        while (!thread.isStopping() && log.overdueFault().isEmpty()) {
          if (log.applyNext()) {
            thread.progressed();
          }
        }
      } catch (SQLException | ConnectException failure) {
        boolean passing = failure instanceof SQLException error && SqlStates.isTransient(error);
        if (passing || thread.isStopping() || !log.findWayPast(failure, skipPlan)) {
          throw failure;
        }
        auditDue = TableFailures.missesObject(failure);
        suspend();
        return;
      }
      Optional<String> fault = log.overdueFault();
      if (fault.isPresent()) {
        throw new ConnectException(fault.get());
      }
    }
  }

  /** Takes the log over from any other writer. */
  private void awaitFence(Connection connection) throws SQLException, InterruptedException {
    for (Duration waited = Duration.ZERO;
        !fence.acquire(connection);
        waited = waited.plus(FENCE_WAIT)) {
      metrics.setActivity(Activity.FENCED);
      if (waited.compareTo(config.faultTimeout()) > 0) {
        throw new ConnectException(
            "Another task has taken over writing topic %s to %s. Check that only one sink connector does, then restart this task."
                .formatted(topic, config.url()));
      }
      Thread.sleep(FENCE_WAIT.toMillis());
    }
  }

  private void suspend() {
    queue.suspend();
    metrics.setActivity(Activity.CONNECTING);
  }
}
