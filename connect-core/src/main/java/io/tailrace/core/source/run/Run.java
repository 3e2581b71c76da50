package io.tailrace.core.source.run;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceConfig.SnapshotMode;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.rows.ChangeRouter;
import io.tailrace.core.source.rows.Rereads;
import io.tailrace.core.source.snapshot.SnapshotCoordinator;
import io.tailrace.core.source.snapshot.SnapshotJobs;
import io.tailrace.core.source.state.Breakage;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.ResumableSnapshot;
import io.tailrace.core.source.state.RoutedPartitions;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of a source: from a {@link Entry.Start} in the log, through any number of reconnects. */
final class Run {
  private static final Logger LOG = LoggerFactory.getLogger(Run.class);

  private final SourceMetrics metrics;
  private final CapturedTables tables;
  private final Journal journal;
  private final Rereads rereads;
  private final SnapshotCoordinator snapshots;
  private final RunFeed feed;

  /** Writes the run's first entries. */
  Run(
      Source source,
      SourceContext context,
      RunPlan plan,
      Encoder encoder,
      SnapshotJobs jobs,
      InstantSource clock) {
    SourceConfig config = context.config();
    Position position = plan.origin().position();
    tables = new CapturedTables(RunPlan.routingRoots(source, config));
    plan.streaming().forEach(tables::markStreaming);
    Map<String, SnapshotOffset> resumed = new LinkedHashMap<>();
    for (Table table : plan.pending()) {
      PendingSnapshot snapshot = tables.markPending(table, position);
      RunPlan.Resumed stored = plan.resumed().get(table.id());
      if (stored != null) {
        resumed.put(table.id(), stored.offset());
        tables
            .pending()
            .begin(
                snapshot, ResumableSnapshot.resume(table, stored.fingerprint(), stored.offset()));
      }
    }
    plan.broken().forEach(table -> tables.markBroken(table, Breakage.INHERITED));

    encoder.declareTables(plan.origin().tables());
    journal = new Journal(encoder, tables, config, clock, plan.start(), plan.notes());
    if (!plan.kept().isEmpty()) {
      journal.write(new Entry.Describe(plan.origin().catalog()));
    }
    for (Table table : plan.kept()) {
      tables.markStreaming(table.id(), table.fingerprint());
      journal.write(new Entry.Keep(table, config.snapshotMode() == SnapshotMode.SCHEMA_ONLY));
    }

    metrics = context.metrics();
    rereads = new Rereads(source, journal);
    snapshots = new SnapshotCoordinator(source, context, tables, journal, rereads, jobs, clock);
    snapshots.resume(resumed);
    RoutedPartitions partitions = new RoutedPartitions(tables);
    ChangeRouter changes = new ChangeRouter(tables, partitions, journal, rereads, metrics);
    feed =
        new RunFeed(
            tables, tables.pending(), partitions, journal, changes, rereads, snapshots, metrics);
    countTables();
    metrics.opened(position);
    LOG.info(
        "Reading after {}: {} tables are live, {} are to be copied{}",
        position,
        tables.streamingTables().size(),
        feed.pendingTables().size(),
        resumed.isEmpty() ? "" : ", of which " + resumed.size() + " go on from a stored chunk");
  }

  boolean hasStreamingTables() {
    return !tables.streamingTables().isEmpty();
  }

  Feed feed() {
    return feed;
  }

  /** Whether nothing that the source had logged before the run began can still stop a snapshot. */
  boolean isPastBacklog() {
    return feed.pendingTables().isEmpty() || snapshots.hasReachedASnapshot();
  }

  boolean isInTransaction() {
    return journal.transaction() != null;
  }

  /**
   * After a read: advances the snapshots if no transaction is open, and sends what is complete.
   *
   * @return how soon the next read should follow, if the snapshots care
   */
  Optional<Duration> afterRead(Duration heartbeatInterval) {
    Optional<Duration> due = Optional.empty();
    if (!isInTransaction()) {
      rereads.flush();
      boolean hadPending = !feed.pendingTables().isEmpty();
      due = snapshots.advance();
      // A source that stops once everything is delivered has been waiting for the last snapshot.
      if (hadPending && feed.pendingTables().isEmpty()) {
        due = Optional.of(Duration.ZERO);
      }
      journal.heartbeat(heartbeatInterval);
    }
    journal.flush();
    countTables();
    return due;
  }

  /** Whether it can go on after a reconnect. If not, it can only be abandoned. */
  boolean isInterruptible() {
    return !journal.isWithholding();
  }

  /** Returns the offset from which another run must go on. */
  SourceOffset abandon() {
    return journal.abandon();
  }

  /** Between transactions, or once abandoned: completes when Kafka has all of the run. */
  CompletableFuture<Boolean> deliver() {
    return journal.encoder().deliver();
  }

  /** Takes back any open transaction, and returns the offset from which the stream must go on. */
  SourceOffset interrupt() {
    snapshots.interrupted();
    if (isInTransaction()) {
      feed.rollback();
    }
    journal.heartbeat(Duration.ZERO);
    journal.flush();
    return journal.offset();
  }

  void close() {
    snapshots.close();
    journal.encoder().close();
  }

  private void countTables() {
    metrics.tables(tables.streamingTables().size(), feed.pendingTables().size());
  }
}
