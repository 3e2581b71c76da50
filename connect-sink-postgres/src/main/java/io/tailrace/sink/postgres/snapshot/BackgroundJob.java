package io.tailrace.sink.postgres.snapshot;

import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.session.ConnectionWatchdog;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out a plan on a session and a thread of its own. The log's session never waits for it,
 * and does the work itself if the job fails or is cancelled. So no failure here needs handling, and
 * the two can only deadlock where the server sees it.
 */
public final class BackgroundJob implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BackgroundJob.class);

  private final Connection writer;
  private final WriterFence fence;
  private final ConnectionUrl url;
  private final EndPlanner.Plan plan;
  private @Nullable TargetSession session;
  private WriterFence.@Nullable Helper enlisted;
  private volatile boolean closed;

  /** Null until it has ended. */
  private volatile @Nullable Boolean succeeded;

  /** {@code writer} is the log's session. */
  public BackgroundJob(
      Connection writer, WriterFence fence, ConnectionUrl url, EndPlanner.Plan plan) {
    this.writer = writer;
    this.fence = fence;
    this.url = url;
    this.plan = plan;
  }

  public EndPlanner.Plan plan() {
    return plan;
  }

  /** Starts it, unless that has been done. The writer must have committed what the job reads. */
  public void start() throws SQLException {
    if (session != null || !isRunning()) {
      return;
    }
    TargetSession helper;
    try {
      helper = new TargetSession(TargetSession.connect(url));
      session = helper;
      enlisted =
          fence
              .enlistHelper(helper.connection())
              .orElseThrow(() -> new SQLException("another task has taken the topic over"));
    } catch (SQLException e) {
      report(e);
      close();
      return;
    }
    // The helper writes nothing if the writer has been replaced, or a crash has lost its commit.
    Queries.execute(writer, "SELECT");
    writer.commit();
    DaemonThreads.start("tailrace-sink-snapshot-" + fence.log(), () -> run(helper));
  }

  /** Also true while it waits to be started. */
  public boolean isRunning() {
    return succeeded == null && !closed;
  }

  /** False once it has been cancelled. */
  public boolean hasSucceeded() {
    return Boolean.TRUE.equals(succeeded) && !closed;
  }

  /** Returns when its session is gone. Whether that has still committed anything is unknown. */
  public void cancel() throws SQLException {
    close();
    if (enlisted != null) {
      fence.endHelper(writer, enlisted);
    }
  }

  /** Cuts its session off, and does not wait. */
  @Override
  public void close() {
    closed = true;
    if (session != null) {
      session.close();
    }
  }

  private void run(TargetSession helper) {
    Connection connection = helper.connection();
    boolean done = false;
    try (helper;
        ConnectionWatchdog watch = new ConnectionWatchdog(helper, url, fence.log());
        Statement statement = Queries.verbatim(connection)) {
      // So that a statement whose client has been cut off is rolled back.
      connection.setAutoCommit(false);
      for (String sql : plan.transactions()) {
        LOG.debug("{}", sql);
        watch.during(
            () -> {
              statement.execute(sql);
              connection.commit();
            });
      }
      done = true;
    } catch (SQLException e) {
      report(e);
    } finally {
      succeeded = done;
    }
  }

  private void report(SQLException failure) {
    if (!closed) {
      LOG.warn(
          "The end of a snapshot from topic {} failed in the background, so the other tables wait for it: {}",
          fence.log(),
          SqlStates.message(failure));
    }
  }
}
