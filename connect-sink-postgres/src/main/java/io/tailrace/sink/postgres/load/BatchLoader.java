package io.tailrace.sink.postgres.load;

import io.tailrace.core.log.Entry;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.metrics.RowCounts;
import io.tailrace.sink.postgres.state.LoadedEntries;
import io.tailrace.sink.postgres.state.WriterFence;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Hands the rows that lie in a log to the loaders, in batches. The log's session, whose thread
 * calls all methods, loads what they cannot. It must {@link #drain} before DDL and before a commit.
 */
public final class BatchLoader {
  /** The watchdog takes a session that says nothing for long for one whose link is dead. */
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(1);

  private final Connection connection;
  private final WriterFence fence;
  private final LoaderPool pool;
  private final RowWriter writer;
  private final RowCounts counts;
  private final LoadedEntries loaded;
  private final BlockingQueue<Job> ended = new LinkedBlockingQueue<>();
  private Job next = new Job();
  private int running;

  /** Replaced whenever DDL may follow. */
  private Object shapes = new Object();

  private volatile boolean closed;

  /** All but the pool belong to the log's session. */
  public BatchLoader(
      Connection connection, WriterFence fence, LoaderPool pool, RowWriter writer, RowCounts counts)
      throws SQLException {
    this.connection = connection;
    this.fence = fence;
    this.pool = pool;
    this.writer = writer;
    this.counts = counts;
    this.loaded = new LoadedEntries(connection, fence.log());
  }

  private final class Job {
    final RowBatch batch = new RowBatch();
    final List<String> keys = new ArrayList<>();
    final List<String> tables = new ArrayList<>();
    WriterFence.@Nullable Helper helper;
    boolean succeeded;

    void run(LoaderSession session) throws SQLException {
      helper = session.enlist(fence);
      // The log's next session reads the keys once it has ended the helpers that it finds.
      if (!closed) {
        LoadedEntries.store(session.connection(), fence.log(), keys, tables);
        batch.copyOn(session);
      }
      session.commit();
    }
  }

  /** Whether the entry was loaded before the log was read again. It must then be left out. */
  public boolean skip(String key) {
    return loaded.skip(key);
  }

  /** Takes rows for a staging table that is committed. */
  public void add(TargetTable staging, Entry.SnapshotRows entry, long rows, String key)
      throws SQLException {
    next.batch.add(staging, entry.layout(), entry.text(), rows);
    next.keys.add(key);
    next.tables.add(entry.layout().table());
    if (next.batch.characters() >= pool.batchSize()) {
      handOver(takeNext());
    }
  }

  /** Whether a commit would have rows to load or to wait for. */
  public boolean isBusy() {
    return running > 0 || !next.keys.isEmpty();
  }

  /** Returns when all rows are in their staging tables. */
  public void drain() throws SQLException {
    if (!next.keys.isEmpty()) {
      // This session would only wait meanwhile, and a small table needs no other.
      loadHere(takeNext());
    }
    while (running > 0) {
      settle(awaitOne());
    }
    shapes = new Object();
  }

  /** Precedes a commit. */
  public void save() throws SQLException {
    drain();
    loaded.save();
  }

  /** No more rows of the table's snapshot will come. */
  public void forget(String table) {
    loaded.forget(table);
  }

  /** After a rollback: returns when no loader can commit any more. It is then spent. */
  public void abandon() throws SQLException {
    close();
    while (running > 0) {
      endIfFailed(awaitOne());
    }
  }

  /** Does not wait: whoever takes the fence next ends the loaders. */
  public void close() {
    closed = true;
  }

  private Job takeNext() {
    Job job = next;
    next = new Job();
    return job;
  }

  private void handOver(Job job) throws SQLException {
    while (!ended.isEmpty()) {
      settle(awaitOne());
    }
    while (!start(job)) {
      if (running == 0) {
        loadHere(job);
        return;
      }
      settle(awaitOne());
    }
    running++;
  }

  private boolean start(Job job) {
    Object present = shapes;
    return pool.tryStart(
        session -> {
          session.expect(present);
          session.during(() -> job.run(session));
        },
        succeeded -> {
          job.succeeded = succeeded;
          ended.add(job);
        });
  }

  private Job awaitOne() throws SQLException {
    try {
      Job job = ended.poll(LONGEST_SILENCE.toMillis(), TimeUnit.MILLISECONDS);
      while (job == null) {
        Queries.execute(connection, "SELECT");
        job = ended.poll(LONGEST_SILENCE.toMillis(), TimeUnit.MILLISECONDS);
      }
      running--;
      return job;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SQLException("The task is stopping", "57014", e);
    }
  }

  private void settle(Job job) throws SQLException {
    endIfFailed(job);
    // A loader may have failed to hear that its commit went through.
    if (job.succeeded || (job.helper != null && loaded.isStored(job.keys.get(0)))) {
      loaded.pass(job.keys);
      counts.addCopied(job.batch.rows());
    } else {
      loadHere(job);
    }
  }

  private void endIfFailed(Job job) throws SQLException {
    if (!job.succeeded && job.helper != null) {
      fence.endHelper(connection, job.helper);
    }
  }

  private void loadHere(Job job) throws SQLException {
    job.batch.loadWith(writer);
    counts.addCopied(job.batch.rows());
  }
}
