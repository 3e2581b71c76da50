package io.tailrace.core.source.run;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.config.Findings;
import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.log.WriterIdentity.Reason;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceConfig.OutputFormat;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.rows.RereadException;
import io.tailrace.core.source.snapshot.RetryPause;
import io.tailrace.core.source.snapshot.SnapshotJobs;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a source through its runs, one step at a time: opening, reading, reconnecting and starting
 * over. It has no thread of its own, and never sleeps.
 */
public final class LifeCycle {
  private static final Logger LOG = LoggerFactory.getLogger(LifeCycle.class);
  private static final Duration DELIVERY_WAIT = Duration.ofMillis(50);

  private final Source source;
  private final SourceContext context;
  private final SourceConfig config;
  private final Supplier<Encoder> encoders;
  private final SnapshotJobs jobs;
  private final InstantSource clock;
  private final RetryPause pause;

  /** Where the stream goes on when it is next opened. */
  private @Nullable SourceOffset offset;

  private @Nullable Run run;

  /**
   * Done once Kafka has all of the last run that was abandoned. The next one goes on from there,
   * and a sink that lacked some of it would give its snapshots up, though the stored offset resumes
   * them.
   */
  private CompletableFuture<Boolean> abandoned = CompletableFuture.completedFuture(true);

  private boolean open;
  private boolean positionLost;

  /**
   * Whether a resync of all tables is under way, and no snapshot of it has ended. A source may find
   * only when it reads that its history is lost or unreadable, and the resync must cover that too.
   */
  private boolean resyncing;

  private boolean startedOver;
  private volatile String epoch = "";

  /**
   * @param encoders gives a new one for each run
   */
  public LifeCycle(
      Source source,
      SourceContext context,
      @Nullable SourceOffset stored,
      Supplier<Encoder> encoders,
      SnapshotJobs jobs,
      InstantSource clock) {
    this.source = source;
    this.context = context;
    this.config = context.config();
    this.offset = stored;
    this.encoders = encoders;
    this.jobs = jobs;
    this.clock = clock;
    this.pause = new RetryPause(source, context, clock);
    RuleMatchCache.resume(config, stored);
    this.resyncing =
        stored != null
            && RunPlan.asksForResync(config, stored)
            && config.resyncTables().included().isEmpty();
  }

  /** Does what can be done now, and returns how long the next step can wait. */
  public Duration step() {
    if (!abandoned.isDone()) {
      return DELIVERY_WAIT;
    }
    try {
      if (!open) {
        open();
      }
      Run current = requireNonNull(run);
      Feed feed = current.feed();
      Position before = feed.position();
      Duration wait = read(current);
      // Until then a restart must take the resync up anew, since the backlog may be unreadable.
      boolean pastBacklog = current.isPastBacklog();
      if (resyncing && pastBacklog && source.hasConfirmedPosition()) {
        feed.note(SourceOffset.RESYNC, config.resyncId());
      }
      Optional<Duration> due = current.afterRead(source.heartbeatInterval());
      resyncing &= !current.hasStreamingTables() || !pastBacklog;
      if (feed.position().isAfter(before)) {
        pause.reset();
      }
      return due.filter(sooner -> sooner.compareTo(wait) < 0).orElse(wait);
    } catch (PositionLostException e) {
      disconnect();
      startOverOrFail(e);
      return pause.start();
    } catch (SQLException e) {
      return reconnectAfter(e);
    } catch (RereadException e) {
      return reconnectAfter(e.failure());
    }
  }

  private Duration reconnectAfter(SQLException failure) {
    Duration wait = pause.after("The source could not be read", failure);
    disconnect();
    return wait;
  }

  private Duration read(Run current) throws SQLException {
    try {
      return source.read(current.feed());
    } catch (OutOfMemoryError e) {
      if (resyncing && !startedOver) {
        throw new PositionLostException("the worker ran out of memory reading it");
      }
      throw new ConnectException(
          RowLimit.outOfMemory("the changes after " + current.feed().position()).getMessage()
              + " Or delete the row, and run `tailrace resync` for all tables.");
    } catch (SQLException | RuntimeException e) {
      if (current.isInTransaction() && resyncSkips(e)) {
        throw new PositionLostException("its changes cannot be read: " + e.getMessage());
      }
      throw e;
    }
  }

  /**
   * Whether a resync gives up the history that a transaction has failed in, as the snapshots
   * replace it. In Debezium's format they do not, since they remove no rows.
   */
  private boolean resyncSkips(Exception failure) {
    return resyncing
        && !startedOver
        && config.outputFormat() == OutputFormat.LOG
        && !Thread.currentThread().isInterrupted()
        && !(failure instanceof PositionLostException || failure instanceof CancellationException)
        && !(failure instanceof RereadException)
        && !(failure instanceof SQLException sql && source.isTransient(sql));
  }

  /** Whether the next step can advance snapshots: the stream is open, and between transactions. */
  public boolean takesOutcomes() {
    return open && run != null && !run.isInTransaction();
  }

  /** Connect's offset store is known to hold this offset. Called from another thread. */
  public void durable(SourceOffset stored) throws SQLException {
    // One from before a lost position says nothing about the history that is read now.
    if (stored.epoch().equals(epoch)) {
      context.metrics().durable(stored.position());
      source.acknowledge(stored);
    }
  }

  private void open() throws SQLException {
    if (positionLost) {
      epoch = "";
      start(source.startOver(), null, false);
      positionLost = false;
      startedOver = true;
    } else {
      Origin origin = source.open(offset);
      if (run == null
          || offset == null
          || !origin.lineage().equals(offset.lineage())
          || !origin.position().equals(offset.position())) {
        SourceOffset later = origin.laterOffset();
        start(origin, later == null ? offset : later, offset == null);
      }
    }
    open = true;
  }

  private void start(Origin origin, @Nullable SourceOffset stored, boolean first) {
    close();
    // An excluded object may have been renamed since the configuration was submitted.
    Findings findings = new Findings();
    config.selection().checkExclusions(findings);
    findings.throwErrors();
    Reason reason = resyncing ? Reason.RESYNC : positionLost ? Reason.POSITION_LOST : Reason.START;
    RunPlan plan = RunPlan.of(source, config, origin, stored, first, reason);
    run = new Run(source, context, plan, encoders.get(), jobs, clock);
    epoch = plan.start().epoch();
  }

  private void disconnect() {
    source.disconnect();
    if (open && run != null && run.isInterruptible()) {
      offset = run.interrupt();
    } else if (open && run != null) {
      offset = run.abandon();
      abandoned = run.deliver();
      close();
    }
    open = false;
  }

  private void startOverOrFail(PositionLostException cause) {
    if (!config.onPositionLost().copiesAfter(cause) && !resyncing) {
      throw new ConnectException(
          "The source's position is lost: %s. If this is the right database, and the target's rows are to be replaced by its rows, run `tailrace resync` for all tables, or set %s=snapshot."
              .formatted(cause.getMessage(), SourceConfig.ON_POSITION_LOST),
          cause);
    }
    LOG.warn("The source's position is lost: {}. Copying every table again", cause.getMessage());
    positionLost = true;
  }

  public void close() {
    if (run != null) {
      run.close();
      run = null;
    }
  }
}
