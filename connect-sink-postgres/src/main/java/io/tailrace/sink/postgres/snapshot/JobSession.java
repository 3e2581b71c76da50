package io.tailrace.sink.postgres.snapshot;

import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.session.ConnectionWatchdog;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One try at a job, on a session of its own. Any thread may cut it off. */
final class JobSession {
  /** PostgreSQL's default is meant for small machines. What somebody has set stays. */
  private static final String SORT_MEMORY =
      "SELECT set_config(name, '256MB', false) FROM pg_settings WHERE name = 'maintenance_work_mem' AND source = 'default'";

  final EndJob job;

  /** Completes normally, however the job ends. */
  final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  private final WriterFence fence;
  private final ConnectionUrl url;
  private volatile @Nullable TargetSession session;
  private volatile WriterFence.@Nullable Helper helper;
  private volatile @Nullable Integer pid;
  private volatile boolean closed;
  private volatile @Nullable SQLException failure;

  JobSession(EndJob job, WriterFence fence, ConnectionUrl url) {
    this.job = job;
    this.fence = fence;
    this.url = url;
  }

  /** Null unless it is at work. */
  @Nullable Integer pid() {
    return ended.isDone() ? null : pid;
  }

  /** Null if it has succeeded, once it has {@link #ended}. */
  @Nullable SQLException failure() {
    return failure;
  }

  void run() {
    try {
      requireOpen();
      try (TargetSession opened = new TargetSession(TargetSession.connect(url))) {
        session = opened;
        work(opened);
      }
    } catch (SQLException e) {
      failure = e;
    } catch (RuntimeException | Error e) {
      failure = new SQLException(e.toString(), e);
    } finally {
      ended.complete(true);
    }
  }

  /** Cuts the session off, and does not wait. */
  void close() {
    closed = true;
    TargetSession open = session;
    if (open != null) {
      open.close();
    }
  }

  /** Returns when it can commit nothing more. Whether it has still done so is unknown. */
  void cancel(Connection writer) throws SQLException {
    close();
    WriterFence.Helper enlisted = helper;
    if (enlisted != null) {
      fence.endHelper(writer, enlisted);
    }
  }

  private void work(TargetSession opened) throws SQLException {
    Connection connection = opened.connection();
    helper =
        fence
            .enlistHelper(connection)
            .orElseThrow(() -> new SQLException("the log's session has ended", "08003"));
    // Whoever closes it from here on knows the helper, and can wait for its end.
    requireOpen();
    Queries.execute(connection, SORT_MEMORY);
    pid = Integer.valueOf(Queries.text(connection, "SELECT pg_backend_pid()"));
    try (ConnectionWatchdog watch = new ConnectionWatchdog(opened, url, fence.log())) {
      // So that a statement whose client has been cut off is rolled back.
      connection.setAutoCommit(false);
      watch.during(
          () -> {
            job.run(connection);
            connection.commit();
          });
    }
  }

  private void requireOpen() throws SQLException {
    if (closed) {
      throw new SQLException("the job was cancelled", "57014");
    }
  }
}
