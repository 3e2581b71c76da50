package io.tailrace.sink.postgres.log;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.sink.LogFollower;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.load.LoaderPool;
import io.tailrace.sink.postgres.metrics.LogMetrics;
import io.tailrace.sink.postgres.metrics.LogMetrics.Activity;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.session.ConnectionWatchdog;
import io.tailrace.sink.postgres.session.FrameQueue;
import io.tailrace.sink.postgres.session.FrameQueue.QueuedFrame;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.ProgressStore;
import io.tailrace.sink.postgres.state.TableStateStore;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Applies one log on one session of the target, from where the target stands. After any exception
 * it is spent.
 */
final class LogSession implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LogSession.class);

  /** With a backlog, how long changes gather in one transaction. */
  private static final Duration LONGEST_BATCH = Duration.ofMillis(500);

  /** The same while rows of snapshots arrive, since their loaders stand still during a commit. */
  private static final Duration LONGEST_LOAD = Duration.ofSeconds(1);

  /** A pause among such rows that does not end the transaction. */
  private static final Duration LOAD_PAUSE = Duration.ofMillis(50);

  private static final Duration IDLE_WAIT = Duration.ofMillis(500);

  /** How often it looks whether the jobs of a deferred end are done. */
  private static final Duration SNAPSHOT_WAIT = Duration.ofMillis(20);

  /** A second source does not go away by itself: this only lets a backlog be read to its end. */
  private static final Duration RIVAL_PATIENCE = Duration.ofSeconds(3);

  /** How often it looks for tables that were dropped on the target. */
  private static final Duration SWEEP_INTERVAL = Duration.ofSeconds(5);

  private final Connection connection;
  private final String topic;
  private final SinkConfig config;
  private final FrameQueue queue;
  private final LogMetrics metrics;
  private final Headway headway;
  private final ProgressStore progress;
  private final Set<Long> skipped;
  private final PostgresTarget target;
  private final LogFollower follower;
  private final ConnectionWatchdog watch;

  /** The time spent waiting for the present fault to go away. */
  private Duration faultyFor = Duration.ZERO;

  private long lastAccepted = -1;
  private @Nullable Long sweptAt;
  private @Nullable AuditKey audited;

  /** All that an audit's outcome depends on, but for the target's catalog. */
  private record AuditKey(long offset, Map<String, TableState> tables) {}

  /** The session holds the fence. */
  LogSession(
      TargetSession session,
      WriterFence fence,
      SinkConfig config,
      FrameQueue queue,
      LogMetrics metrics,
      SkipPlan skipPlan,
      Headway headway,
      LoaderPool loaders)
      throws SQLException {
    this.connection = session.connection();
    this.queue = queue;
    this.metrics = metrics;
    this.headway = headway;
    this.topic = fence.log();
    this.config = config;
    // A crash of the target then loses its last commits whole, and they are read again.
    Queries.execute(connection, "SET synchronous_commit = off");
    this.progress = new ProgressStore(connection, fence);
    this.skipped = progress.skipped();
    this.target =
        new PostgresTarget(connection, fence, config, progress, metrics, headway, loaders);
    this.follower = target.follower(skipPlan);
    this.watch = new ConnectionWatchdog(session, config.url(), fence.log());
  }

  /**
   * Does what waited for the last commit, and asks for the records that the target lacks.
   *
   * @param audit first look for all that somebody may have dropped on the target
   */
  void resume(boolean audit) throws SQLException {
    audited = audit ? auditKey() : null;
    watch.during(target::followOptions);
    // That work may have been cut off by a crash, and may take hours.
    sweep(audit);
    long offset = follower.committed().nextOffset();
    LOG.info("Applying topic {} to {} from offset {}", topic, config.url(), offset);
    if (metrics.deadLetters() > 0) {
      LOG.warn(
          "{} change(s) from topic {} stand in tailrace.dead_letters",
          metrics.deadLetters(),
          topic);
    }
    metrics.setActivity(Activity.APPLYING);
    queue.rewind(offset);
  }

  private void sweep(boolean audit) throws SQLException {
    watch.during(() -> target.sweep(follower, audit));
    sweptAt = System.nanoTime();
  }

  /** Waits briefly for records, applies those that have arrived, and returns whether it got on. */
  boolean applyNext() throws SQLException, InterruptedException {
    boolean faulty = fault().isPresent();
    long waitingSince = System.nanoTime();
    QueuedFrame first = queue.poll(longestWait());
    // Only waiting counts, so that a backlog which holds the cure is read first.
    faultyFor = faulty ? faultyFor.plusNanos(System.nanoTime() - waitingSince) : Duration.ZERO;
    Progress before = follower.committed();
    boolean backlog = first != null && applyBatch(first);
    boolean inTransaction = lastAccepted >= follower.committed().nextOffset();
    if (!inTransaction && System.nanoTime() - requireNonNull(sweptAt) > SWEEP_INTERVAL.toNanos()) {
      sweep(false);
    } else if (!inTransaction && first == null) {
      watch.during(follower::flush);
      watch.during(() -> target.retryQuarantine(follower.committed()));
      watch.during(target::advanceChunks);
    }
    if (fault().isPresent()) {
      metrics.setActivity(Activity.FAULTY);
    } else {
      metrics.setActivity(backlog || inTransaction ? Activity.APPLYING : Activity.IDLE);
    }
    return headway.isMade(before, follower.committed());
  }

  private Duration longestWait() {
    if (!follower.isEndingSnapshots()) {
      return target.hasChunks() ? SNAPSHOT_WAIT : IDLE_WAIT;
    }
    return target.takeEndCanGoOn() ? Duration.ZERO : SNAPSHOT_WAIT;
  }

  /** The fault that has lasted long enough to fail the task. */
  Optional<String> overdueFault() {
    return faultyFor.compareTo(patience()) > 0 ? fault() : Optional.empty();
  }

  /**
   * Rolls back after a failure that would come again, and returns whether a new session gets past
   * it.
   */
  boolean findWayPast(Exception failure, SkipPlan skipPlan)
      throws SQLException, InterruptedException {
    connection.rollback();
    return hasLostTables()
        || (TableFailures.missesObject(failure) && managesSchema() && !auditKey().equals(audited))
        || new FailureRecovery(connection, topic, progress, queue, metrics, config.faultTimeout())
            .plan(skipPlan, failure, follower.point());
  }

  /** A new session sweeps first, and that finds nothing twice. */
  private boolean hasLostTables() throws SQLException {
    return sweptAt != null && managesSchema() && TargetSchema.lacksTables(connection, topic);
  }

  private boolean managesSchema() {
    return config.ddlMode() != DdlMode.NONE;
  }

  private AuditKey auditKey() throws SQLException {
    return new AuditKey(
        progress.load().nextOffset(), TableStateStore.load(connection, topic).states());
  }

  private Optional<String> fault() {
    return follower.sourceConflict().or(follower::fault);
  }

  private Duration patience() {
    return follower.sourceConflict().isPresent()
        ? Collections.min(List.of(config.faultTimeout(), RIVAL_PATIENCE))
        : config.faultTimeout();
  }

  /** Commits unless a source transaction is unfinished, and returns whether it left a backlog. */
  private boolean applyBatch(QueuedFrame first) throws SQLException, InterruptedException {
    metrics.beginBatch();
    long began = System.nanoTime();
    QueuedFrame next = first;
    boolean full = false;
    while (next != null) {
      accept(next);
      boolean loading = target.isLoading();
      full = System.nanoTime() - began > (loading ? LONGEST_LOAD : LONGEST_BATCH).toNanos();
      next = full ? null : queue.poll(loading ? LOAD_PAUSE : Duration.ZERO);
    }
    watch.during(follower::flush);
    return full || System.nanoTime() - began > LONGEST_BATCH.toNanos();
  }

  private void accept(QueuedFrame frame) throws SQLException {
    if (skipped.remove(frame.offset())) {
      return;
    }
    lastAccepted = frame.offset();
    try {
      watch.during(() -> follower.accept(frame.offset(), frame.value(), frame.recent()));
    } catch (DataException unreadable) {
      connection.rollback();
      progress.markUnreadable(frame.offset());
      connection.commit();
      throw unreadable;
    }
  }

  @Override
  public void close() {
    target.close();
    watch.close();
  }
}
