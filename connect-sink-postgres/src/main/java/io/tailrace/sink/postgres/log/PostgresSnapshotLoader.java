package io.tailrace.sink.postgres.log;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.SnapshotLoader;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.sink.postgres.snapshot.BackgroundJob;
import io.tailrace.sink.postgres.snapshot.EndPlanner;
import io.tailrace.sink.postgres.snapshot.EndPlanner.Plan;
import io.tailrace.sink.postgres.snapshot.SnapshotPublisher;
import io.tailrace.sink.postgres.state.WriterFence;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads snapshots into staging tables, and publishes them. The end of a large one is deferred, and
 * its changes are queued in the target meanwhile. It takes four steps:
 *
 * <ol>
 *   <li>A background job indexes the staging table's key.
 *   <li>The queue is applied to the staging table, a batch in each of the log's transactions.
 *   <li>A background job builds the other indexes, and the second step is repeated. Or, if the
 *       target has the table, the job moves the rows into that.
 *   <li>One of the log's transactions applies what has been queued since, and makes the table live.
 * </ol>
 *
 * <p>The last step can follow any other, and then does the rest itself. No step is stored: staging
 * table and queue together always equal the source, so a new session begins again with the first.
 */
final class PostgresSnapshotLoader implements SnapshotLoader, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresSnapshotLoader.class);

  /** Below this, an end takes hardly longer than opening a session for it. */
  private static final long LARGE_BYTES = 4 << 20;

  /** About how much of the queue one of the log's transactions applies. */
  private static final long STEP_SIZE = 2 << 20;

  private final SessionState work;
  private final WriterFence fence;
  private final ConnectionUrl url;
  private final SnapshotPublisher publisher;
  private final EndPlanner planner;

  /** The tables whose staging tables are known to have the index on their key. */
  private final Set<String> indexed = new HashSet<>();

  /** For the oldest deferred end. While it is set, no change goes to that end's staging tables. */
  private @Nullable BackgroundJob job;

  PostgresSnapshotLoader(SessionState work, WriterFence fence, ConnectionUrl url) {
    this.work = work;
    this.fence = fence;
    this.url = url;
    this.publisher = new SnapshotPublisher(work.schema, work.staging, work.writer);
    this.planner = new EndPlanner(work.schema, work.staging, publisher);
  }

  @Override
  public void begin(Table table) throws SQLException {
    work.tables.setCopiedRows(table.id(), 0);
    forget(table.id());
    work.router.alter(List.of(table.id()), unused -> work.staging.begin(table));
  }

  @Override
  public void load(Layout layout, String lines) throws SQLException {
    String table = layout.table();
    long rows =
        work.writer.load(work.router.staging(table), layout, work.oids.inStaging(layout, lines));
    work.tables.setCopiedRows(table, work.tables.copiedRows(table) + rows);
    work.counts.addCopied(rows);
  }

  @Override
  public void backfill(Entry.BackfillWrite write) throws SQLException {
    String table = write.change().layout().table();
    if (work.queue.has(table) || (!indexed.contains(table) && areLarge(List.of(table)))) {
      queue(write);
    } else {
      stage(write.change());
    }
  }

  /** Does no work on the schema, which would check the other tables' deferrable keys too early. */
  @Override
  public void queue(Entry.BackfillWrite write) throws SQLException {
    if (!work.queue.offer(write)) {
      catchUp(write.change().layout().table());
      stage(write.change());
    }
  }

  @Override
  public void reshape(Table table) throws SQLException {
    catchUp(table.id());
    indexed.remove(table.id());
    work.router.alter(List.of(table.id()), unused -> work.staging.reshape(table));
  }

  @Override
  public void end(List<Table> tables) throws SQLException {
    publish(tables, Set.of());
  }

  @Override
  public void discard(String table) throws SQLException {
    forget(table);
    work.router.alter(unused -> work.staging.discard(table));
    work.deadLetters.discardSnapshot(table);
  }

  @Override
  public boolean deferEnd(List<Table> tables) throws SQLException {
    List<String> ids = tables.stream().map(Table::id).toList();
    return areLarge(ids) && work.router.call(ids, () -> planner.mayDefer(tables));
  }

  @Override
  public Step prepareEnd(List<String> tables) throws SQLException {
    if (job != null && job.isRunning()) {
      return Step.WAITING;
    } else if (job != null && !(job.hasSucceeded() && job.plan().filled().isEmpty())) {
      // Filled tables take their queues in one transaction, since a new session fills them again.
      return Step.READY;
    }
    dropJob();
    work.router.call(tables, () -> planner.restore(tables));
    if (schedule(work.router.call(tables, () -> planner.forBackfill(tables, work.queue::has)))) {
      return Step.ADVANCED;
    }
    long applied = 0;
    for (String table : tables) {
      while (work.queue.has(table)) {
        if (applied >= STEP_SIZE) {
          return Step.ADVANCED;
        }
        applied += applyBatch(table, false);
      }
    }
    Plan plan = work.router.call(tables, () -> planner.forPublishing(tables, position()));
    return schedule(plan) ? Step.ADVANCED : Step.READY;
  }

  @Override
  public void finishEnd(List<String> tables) throws SQLException {
    Set<String> filled =
        job != null && job.hasSucceeded() ? planner.stillFilled(job.plan()) : Set.of();
    dropJob();
    publish(work.router.call(tables, () -> planner.restore(tables)), filled);
  }

  @Override
  public boolean mayOvertakeEnds(List<Description> descriptions) {
    return descriptions.stream().allMatch(planner::definesNothing);
  }

  /** Starts the job that waited for the commit. */
  void committed() throws SQLException {
    if (job != null) {
      job.start();
    }
  }

  /** Ends the job, if there is one, and forgets what it has done. */
  void dropJob() throws SQLException {
    cancelJob();
    job = null;
  }

  @Override
  public void close() {
    if (job != null) {
      job.close();
    }
  }

  /** The job then counts as failed. It may have built indexes that the writer does not know. */
  private void cancelJob() throws SQLException {
    if (job != null) {
      job.cancel();
      job.plan().tables().forEach(indexed::remove);
    }
  }

  /** Returns false if there is nothing to do. */
  private boolean schedule(Plan plan) {
    job =
        plan.transactions().isEmpty() ? null : new BackgroundJob(work.connection, fence, url, plan);
    return job != null;
  }

  private boolean hasJob(String table) {
    return job != null && job.plan().tables().contains(table);
  }

  /** The tables that are filled have their staged rows already, and take their queues directly. */
  private void publish(List<Table> tables, Set<String> filled) throws SQLException {
    for (Table table : tables) {
      work.tables.setName(table.id(), table.label());
      if (!filled.contains(table.id())) {
        catchUp(table.id());
      }
      work.deadLetters.endSnapshot(table);
      while (work.queue.has(table.id())) {
        applyBatch(table.id(), true);
      }
    }
    work.router.alter(
        tables.stream().map(Table::id).toList(),
        unused -> publisher.publish(tables, position(), filled));
    for (Table table : tables) {
      forget(table.id());
      long rows = work.tables.copiedRows(table.id());
      LOG.info("Copied {} from topic {}: {} rows", table.label(), fence.log(), rows);
    }
  }

  /** Takes a staging table back from the job, and applies its whole queue to it. */
  private void catchUp(String table) throws SQLException {
    if (hasJob(table)) {
      cancelJob();
    }
    while (work.queue.has(table)) {
      applyBatch(table, false);
    }
  }

  /** Applies to the table if that is filled, and else to its staging table. Returns the size. */
  private long applyBatch(String table, boolean filled) throws SQLException {
    String position = work.position;
    long size = 0;
    for (Entry.BackfillWrite write : work.queue.take(table)) {
      size += RowWriter.sizeOf(write.change());
      work.position = write.transaction().position().toString();
      if (filled) {
        new PostgresChangeWriter(work).write(write.change());
      } else {
        stage(write.change());
      }
    }
    work.position = position;
    return size;
  }

  private void stage(Change change) throws SQLException {
    String table = change.layout().table();
    if (indexed.add(table)) {
      work.router.alter(List.of(table), unused -> work.staging.indexKey(table));
    }
    work.writer.write(work.router.staging(table), work.oids.inStaging(change), work.position);
    work.counts.add(change.operation());
  }

  private boolean areLarge(List<String> tables) throws SQLException {
    return work.router.call(tables, () -> work.staging.size(tables)) >= LARGE_BYTES;
  }

  private void forget(String table) throws SQLException {
    if (hasJob(table)) {
      dropJob();
    }
    indexed.remove(table);
    work.queue.clear(table);
  }

  private String position() {
    return Objects.toString(work.position, "");
  }
}
