package io.tailrace.core.sink.api;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.List;

/**
 * The part of a {@link Target} that loads snapshots. Each goes into a staging table, which has the
 * shape given to {@link #begin} whatever has been described since. The table's changes wait in a
 * queue until all rows are there, and are then replayed in order. Both last through a restart.
 *
 * <p>Loading and ending a snapshot can take days, so other sessions may do that while the other
 * tables go on.
 */
public interface SnapshotLoader {

  /**
   * Makes the staging table. What is queued for the table counts only if its transaction lies after
   * the entry's position. A resumable snapshot may bring a key more than once; the queue then
   * writes or deletes that key, unless the snapshot was {@linkplain #resume resumed} and the rows
   * are the same.
   */
  void begin(Entry.SnapshotBegin begin) throws SQLException;

  /** Another run goes on with a snapshot, and may repeat rows. */
  void resume(String table) throws SQLException;

  /**
   * Has the rows loaded by the next commit. The layout lacks a column of the staging table if the
   * source has dropped it meanwhile.
   *
   * @param key tells these rows from all others, if the log is read again after a crash
   */
  void load(Layout layout, String lines, String key) throws SQLException;

  /** Notes a snapshot's progress. A chunk that lies beside the log is to be loaded from there. */
  void chunk(Entry.SnapshotChunk chunk) throws SQLException;

  /** Adds a change to its table's queue, also inside a source transaction and before a begin. */
  void queue(Entry.BackfillWrite write) throws SQLException;

  /** Adds to the queue of a table that has begun: the changes after it have this shape. */
  void reshape(Table table) throws SQLException;

  /**
   * With what is queued so far, these snapshots equal the source. Notes their descriptions; later
   * changes are queued too, until {@link #finishEnd}.
   *
   * @return whether the end is to be deferred, with {@link #prepareEnd}, or else finished at once
   */
  boolean end(List<Table> tables) throws SQLException;

  /** How far {@link #prepareEnd} has got. */
  enum Step {
    /** It has done nothing, since other sessions are still at work. */
    WAITING,
    /** It has done a part, which is to be committed. */
    ADVANCED,
    /** What is left is for {@link #finishEnd}. */
    READY
  }

  /**
   * Between source transactions: takes a short step towards a deferred end. It is asked for many
   * ends in turn, and often. The tables may get their new rows early, outside the target's
   * transaction, and then their queues in parts.
   */
  Step prepareEnd(List<String> tables) throws SQLException;

  /**
   * Precedes {@link #finishEnd} if the open transaction truncates the table next. The target may
   * then leave out the snapshot's rows and its queue.
   */
  void expectTruncate(String table) throws SQLException;

  /** Does all that is left of an end, however long that takes, and makes the tables live. */
  void finishEnd(List<String> tables) throws SQLException;

  /** Whether these descriptions may be applied ahead of the deferred end of these tables. */
  boolean mayOvertakeEnd(List<Description> descriptions, List<String> tables) throws SQLException;

  /** Drops the staging table, the queue and the chunks that are still to be loaded. */
  void discard(String table) throws SQLException;

  /** At the start of a run: drops the queues of the tables that have not begun. */
  void discardUnbegun() throws SQLException;

  /** Notes for operators what the source is waiting for. */
  void waiting(Entry.SnapshotWait wait) throws SQLException;
}
