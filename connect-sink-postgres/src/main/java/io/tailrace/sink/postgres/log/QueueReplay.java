package io.tailrace.sink.postgres.log;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.sink.postgres.state.ChangeQueue;
import io.tailrace.sink.postgres.state.SnapshotStore;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Applies a slice of one table's queue: to its staging table, or to the table itself once that has
 * been filled.
 */
final class QueueReplay implements ChangeQueue.Taker {
  /** The clock tells only of what has been written, so little may be left in the writer. */
  private static final long WRITE_SIZE = 1 << 19;

  private final SessionState work;
  private final String table;
  private final SnapshotStore.Stored snapshot;
  private final long owed;
  private final BooleanSupplier hasTime;
  private long applied;
  private long unwritten;
  private boolean begun;
  private boolean lacksKey;

  private QueueReplay(SessionState work, String table, long owed, BooleanSupplier hasTime) {
    this.work = work;
    this.table = table;
    this.snapshot = work.snapshots.of(table);
    this.owed = owed;
    this.hasTime = hasTime;
  }

  /**
   * The staging table must have the index on its key. The slice ends where a new shape has another.
   *
   * @param owed the size of the changes to apply even when the time is up
   */
  static void run(SessionState work, String table, long owed, BooleanSupplier hasTime)
      throws SQLException {
    String position = work.position;
    work.queue.take(table, new QueueReplay(work, table, owed, hasTime));
    work.position = position;
    work.writer.flush();
  }

  @Override
  public void take(Entry entry) throws SQLException {
    begun = true;
    if (entry instanceof Entry.BackfillReshape reshape) {
      reshape(reshape);
    } else if (entry instanceof Entry.BackfillWrite write && snapshot.needs(write.transaction())) {
      work.position = write.transaction().position().toString();
      write(write.change());
    }
  }

  @Override
  public boolean wantsMore(boolean inTransaction) throws SQLException {
    if (unwritten >= WRITE_SIZE) {
      work.writer.flush();
      unwritten = 0;
    }
    if (lacksKey) {
      return false;
    }
    // An exact table has constraints and readers, and neither may see half a transaction.
    return !begun
        || (inTransaction && snapshot.isExact())
        || applied < owed
        || hasTime.getAsBoolean();
  }

  private void reshape(Entry.BackfillReshape reshape) throws SQLException {
    work.router.alter(List.of(table), unused -> work.staging.reshape(reshape.table()));
    lacksKey = work.router.call(List.of(table), () -> work.planner.forKey(table).isPresent());
  }

  private void write(Change change) throws SQLException {
    if (snapshot.filled() != null) {
      new PostgresChangeWriter(work).write(change);
    } else {
      work.writer.write(work.router.staging(table), work.oids.inStaging(change), work.position);
      work.counts.add(change.operation());
    }
    long size = RowWriter.sizeOf(change);
    applied += size;
    unwritten += size;
  }
}
