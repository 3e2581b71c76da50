package io.tailrace.sink.postgres.session;

import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Sessions;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends a session whose link has gone silent. A time limit on reads cannot, since an index may take
 * hours to build, and writes have none. So once a step has lasted long, a second connection asks
 * the server whether it is working on anything for this session.
 */
public final class ConnectionWatchdog implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectionWatchdog.class);
  private static final Duration INTERVAL = Duration.ofSeconds(10);

  /** Tells apart the moments at which the server was found waiting for us; NULL while it works. */
  private static final String WAITING_SINCE =
      """
      SELECT CASE WHEN wait_event_type = 'Client' THEN concat(state_change, ' ', bytes_processed) END
      FROM pg_stat_activity LEFT JOIN pg_stat_progress_copy USING (pid) WHERE pid = ?
      """;

  private final TargetSession session;
  private final ConnectionUrl url;
  private final int pid;
  private final Thread thread;

  /** Counts the beginnings and ends of steps, so it is odd during one. */
  private final AtomicLong edges = new AtomicLong();

  public ConnectionWatchdog(TargetSession session, ConnectionUrl url, String topic)
      throws SQLException {
    this.session = session;
    this.url = url;
    this.pid = Integer.parseInt(Queries.text(session.connection(), "SELECT pg_backend_pid()"));
    Sessions.tolerateSilence(session.connection(), Duration.ZERO);
    this.thread = DaemonThreads.start("tailrace-sink-watch-" + topic, this::watch);
  }

  /** Runs one step on the session under watch. */
  public void during(Queries.Action step) throws SQLException {
    edges.incrementAndGet();
    try {
      step.run();
    } finally {
      edges.incrementAndGet();
    }
  }

  private void watch() {
    try {
      Optional<String> suspicion = Optional.empty();
      while (true) {
        long step = edges.get();
        Thread.sleep(INTERVAL.toMillis());
        Optional<String> finding = step % 2 == 1 && step == edges.get() ? ask() : Optional.empty();
        if (finding.isPresent() && finding.equals(suspicion) && step == edges.get()) {
          LOG.warn("The link to {} has gone silent, and is given up", url);
          session.close();
          return;
        }
        suspicion = finding;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Empty if the server is at work, or cannot say. */
  private Optional<String> ask() {
    try (Connection second = TargetSession.connect(url)) {
      Sessions.tolerateSilence(second, INTERVAL);
      List<Optional<String>> found =
          Queries.list(second, WAITING_SINCE, row -> Optional.ofNullable(row.getString(1)), pid);
      return found.isEmpty() ? Optional.of("gone") : found.get(0);
    } catch (SQLException e) {
      return SqlStates.is(e, "08001", "08006") ? Optional.of("unreachable") : Optional.empty();
    }
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
