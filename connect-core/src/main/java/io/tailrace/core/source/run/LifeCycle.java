package io.tailrace.core.source.run;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.config.Findings;
import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.log.WriterIdentity.Reason;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.snapshot.RetryPause;
import io.tailrace.core.source.snapshot.SnapshotCoordinator;
import io.tailrace.core.source.snapshot.SnapshotJobs;
import io.tailrace.core.source.state.Breakage;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.TableBreaker;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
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

  private final Source source;
  private final SourceContext context;
  private final Supplier<Encoder> encoders;
  private final SnapshotJobs jobs;
  private final InstantSource clock;
  private final RetryPause pause;

  /** Where the stream goes on when it is next opened. */
  private @Nullable SourceOffset offset;

  private @Nullable Run run;
  private boolean open;
  private boolean lost;

  /**
   * Whether all tables are being copied on request, and none has finished. A source may find only
   * when it reads that its history is lost or unreadable, and the request must still answer that.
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
    this.offset = stored;
    this.encoders = encoders;
    this.jobs = jobs;
    this.clock = clock;
    this.pause = new RetryPause(source, context, clock);
    RuleMatchCache.resume(context.config(), stored);
    this.resyncing =
        stored != null
            && RunPlan.asksForResync(context.config(), stored)
            && context.config().resyncTables().included().isEmpty();
  }

  /** Does what can be done now, and returns how long the next step can wait. */
  public Duration step() {
    try {
      if (!open) {
        open();
      }
      Run current = requireNonNull(run);
      Position before = current.position();
      Duration wait = read(current);
      // Until then a restart must take the request up anew, since the backlog may be unreadable.
      boolean pastBacklog = current.isPastBacklog();
      if (resyncing && pastBacklog && source.hasConfirmedPosition()) {
        current.note(SourceOffset.RESYNC, context.config().resyncId());
      }
      boolean copying = !current.pendingTables().isEmpty();
      current.settle(source.heartbeatInterval());
      resyncing &= current.streamingTables().isEmpty() || !pastBacklog;
      if (current.position().isAfter(before)) {
        pause.reset();
      }
      // A source that stops once everything is delivered has been waiting for the last copy.
      return copying && current.pendingTables().isEmpty() ? Duration.ZERO : wait;
    } catch (PositionLostException e) {
      disconnect();
      startOverOrFail(e);
      return pause.start();
    } catch (SQLException e) {
      Duration wait = pause.after("The source could not be read", e);
      disconnect();
      return wait;
    }
  }

  private Duration read(Run current) throws SQLException {
    try {
      return source.read(current);
    } catch (OutOfMemoryError e) {
      String cause = RowLimit.outOfMemory("the changes after " + current.position()).getMessage();
      if (resyncing && !startedOver) {
        throw new PositionLostException("the worker ran out of memory reading it");
      }
      throw new ConnectException(
          cause + " Or delete the row, and run `tailrace resync` for all tables.");
    } catch (SQLException | RuntimeException e) {
      if (current.isInUnit() && isPassedOver(e)) {
        throw new PositionLostException("its changes cannot be read: " + e.getMessage());
      }
      throw e;
    }
  }

  /**
   * Whether a resync gives up the history that a unit has failed in, as the copies replace it. In
   * Debezium's format they do not, since they remove no rows.
   */
  private boolean isPassedOver(Exception failure) {
    return resyncing
        && !startedOver
        && context.config().outputFormat() == SourceConfig.OutputFormat.LOG
        && !Thread.currentThread().isInterrupted()
        && !(failure instanceof PositionLostException)
        && !(failure instanceof SQLException sql && source.isTransient(sql));
  }

  /** Whether the stream is being read, and is outside a unit: only then do copies advance. */
  public boolean takesOutcomes() {
    return open && run != null && !run.isInUnit();
  }

  /** An offset was read back from Connect's store. Called from another thread. */
  public void durable(SourceOffset stored) throws SQLException {
    // One from before a lost position says nothing about the history that is read now.
    if (stored.epoch().equals(epoch)) {
      context.metrics().durable(stored.position());
      source.acknowledge(stored);
    }
  }

  private void open() throws SQLException {
    if (lost) {
      epoch = "";
      start(source.startOver(), null, false);
      lost = false;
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
    // The object may have been renamed since the configuration was submitted.
    Findings findings = new Findings();
    context.config().selection().checkExclusions(findings);
    findings.throwErrors();
    Reason reason = resyncing ? Reason.RESYNC : lost ? Reason.POSITION_LOST : Reason.START;
    RunPlan plan = RunPlan.of(source, context.config(), origin, stored, first, reason);
    CapturedTables tables =
        new CapturedTables(context.spool(), RunPlan.routingRoots(source, context.config()));
    plan.finished().forEach(tables::markStreaming);
    plan.owing().forEach(table -> tables.markPending(table, origin.position(), origin.position()));
    plan.broken().forEach(table -> tables.markBroken(table, Breakage.INHERITED));
    Encoder encoder = encoders.get();
    encoder.declareTables(origin.tables());
    Journal journal =
        new Journal(
            encoder,
            tables,
            context.config().selection().matches(),
            clock,
            plan.start(),
            plan.notes());
    if (!plan.kept().isEmpty()) {
      journal.write(new Entry.Describe(origin.catalog()));
    }
    for (Table table : plan.kept()) {
      tables.markStreaming(table.id(), table.fingerprint());
      journal.write(
          new Entry.Keep(
              table, context.config().snapshotMode() == SourceConfig.SnapshotMode.SCHEMA_ONLY));
    }
    TableBreaker breaker = new TableBreaker(tables, journal, context.config().outputFormat());
    SnapshotCoordinator copier =
        new SnapshotCoordinator(source, context, tables, journal, breaker, jobs, clock);
    run = new Run(tables, journal, copier, breaker, context.metrics());
    epoch = plan.start().epoch();
    context.metrics().tables(tables.streamingTables().size(), tables.pendingTables().size());
    context.metrics().opened(origin.position());
    LOG.info(
        "Reading after {}: {} tables are live, {} owe a copy",
        origin.position(),
        tables.streamingTables().size(),
        tables.pendingTables().size());
  }

  private void disconnect() {
    source.disconnect();
    if (open && run != null) {
      offset = run.interrupt();
    }
    open = false;
  }

  private void startOverOrFail(PositionLostException cause) {
    if (!context.config().onPositionLost().copiesAfter(cause) && !resyncing) {
      throw new ConnectException(
          "The source's position is lost: "
              + cause.getMessage()
              + ". If this is the right database, and the target's rows are to be replaced by its"
              + " rows, run `tailrace resync` for all tables, or set "
              + SourceConfig.ON_POSITION_LOST
              + "=snapshot.",
          cause);
    }
    LOG.warn("The source's position is lost: {}. Copying every table again", cause.getMessage());
    lost = true;
  }

  public void close() {
    if (run != null) {
      run.close();
      run = null;
    }
  }
}
