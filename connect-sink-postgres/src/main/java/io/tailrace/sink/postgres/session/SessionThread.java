package io.tailrace.sink.postgres.session;

import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.core.runtime.FailureStreak;
import io.tailrace.core.runtime.ServerLimit;
import io.tailrace.postgres.ServerLimits;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does a job on a thread of its own, and again on a new session after each transient error. */
public final class SessionThread {
  private static final Logger LOG = LoggerFactory.getLogger(SessionThread.class);

  /** A server that is down refuses new sessions. One that ends each of them has a reason. */
  private static final ServerLimit LOST_SESSIONS =
      new ServerLimit(
          "See in the target's log what ends the sink's sessions, and remove that",
          ServerLimit.Patience.LONG);

  private final String subject;
  private final SinkConfig config;
  private final SinkMetrics metrics;
  private final Job job;
  private final Runnable onLoss;
  private final FailureStreak streak;
  private final Thread thread;
  private volatile boolean stopping;
  private volatile @Nullable TargetSession session;
  private volatile @Nullable Throwable failure;
  private @Nullable String lastWarning;

  /** Work that goes on until the thread {@link #isStopping}. */
  @FunctionalInterface
  public interface Job {
    void run(TargetSession session) throws SQLException, InterruptedException;
  }

  /**
   * Makes the thread, which is not started yet.
   *
   * @param subject what is applied, as the beginning of a sentence
   * @param onLoss runs when an error has ended a session
   */
  public SessionThread(
      String name,
      String subject,
      SinkConfig config,
      SinkMetrics metrics,
      Job job,
      Runnable onLoss) {
    this.subject = subject;
    this.config = config;
    this.metrics = metrics;
    this.job = job;
    this.streak = new FailureStreak(config.faultTimeout(), InstantSource.system());
    this.onLoss = onLoss;
    this.thread = DaemonThreads.named("tailrace-sink-" + name).newThread(this::run);
    thread.setUncaughtExceptionHandler((unused, error) -> failure = error);
  }

  public void start() {
    thread.start();
  }

  public boolean isStopping() {
    return stopping;
  }

  /** For the job to call when it has committed something. */
  public void progressed() {
    streak.reset();
    lastWarning = null;
  }

  /** Throws what has ended the thread, if anything has. */
  public void check() {
    Throwable error = failure;
    if (error != null) {
      throw new ConnectException(Objects.toString(error.getMessage(), error.toString()), error);
    }
  }

  /** Cuts the session off, whatever it is doing. What it has not committed will be read again. */
  public void stop() {
    stopping = true;
    thread.interrupt();
    TargetSession open = session;
    if (open != null) {
      open.close();
    }
  }

  public void awaitEnd(Duration limit) throws InterruptedException {
    TimeUnit.NANOSECONDS.timedJoin(thread, limit.toNanos());
  }

  private void run() {
    try {
      while (!stopping) {
        try {
          connectAndWork();
        } catch (SQLException e) {
          retryOrFail(e);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void connectAndWork() throws SQLException, InterruptedException {
    session = null;
    try (TargetSession opened = TargetSession.open(config)) {
      session = opened;
      if (stopping) {
        return;
      }
      job.run(opened);
    }
  }

  private void retryOrFail(SQLException error) throws InterruptedException {
    onLoss.run();
    if (stopping) {
      return;
    }
    // To DDL, "object in use" means pending trigger events, which a retry would meet again.
    if (!SqlStates.isTransient(error) || SqlStates.is(error, "55006")) {
      throw new ConnectException(explain(error), error);
    }
    ServerLimit limit = limit(error);
    if (limit != null && streak.isHopelessAfter(limit)) {
      throw new ConnectException(
          "%s cannot be applied to %s, try after try: %s. %s, then restart the task; nothing is lost."
              .formatted(subject, config.url(), SqlStates.message(error), limit.remedy()),
          error);
    }
    metrics.retried();
    String warning = SqlStates.message(error);
    if (!warning.equals(lastWarning)) {
      LOG.warn(
          "{} could not be applied to {}. Retrying from the last commit: {}",
          subject,
          config.url(),
          warning);
      lastWarning = warning;
    }
    Thread.sleep(streak.nextWait().toMillis());
  }

  private @Nullable ServerLimit limit(SQLException error) {
    boolean lost = session != null && SqlStates.is(error, "08", "57P");
    return ServerLimits.of(error).orElse(lost ? LOST_SESSIONS : null);
  }

  /** The sink's own errors name their remedy; the driver's do not. */
  private String explain(SQLException error) {
    String cause =
        error instanceof PSQLException
            ? "The target says: "
                + SqlStates.message(error)
                + ". Remove the cause, then restart the task; nothing is lost."
            : error.getMessage();
    return subject + " cannot be applied to " + config.url() + ". " + cause;
  }
}
