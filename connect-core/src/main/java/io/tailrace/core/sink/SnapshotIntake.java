package io.tailrace.core.sink;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.SnapshotState;
import io.tailrace.core.sink.api.SnapshotState.Stage;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.function.UnaryOperator;

/**
 * Decides which rows and changes count for a table that is being copied, and in what form. Of what
 * several runs send, the first version counts: of each transaction, and of the point at which the
 * snapshot has settled.
 */
record SnapshotIntake(Target target, TableStateCache states, SourceCursor cursor) {

  /** Between transactions. False if the table has broken, or an earlier run has got further. */
  boolean takesChunks(String id) {
    return isUnended(id) && states.of(id).isIn(Stage.READING);
  }

  /** Between transactions: whether the table's snapshot has yet to end. */
  boolean isUnended(String id) {
    cursor.requireNoTransaction();
    TableState state = states.of(id);
    SourceCursor.check(
        state.phase() == Phase.COPYING || state.phase() == Phase.BROKEN || state.snapshot() != null,
        "it continues a copy that has not begun");
    return state.phase() == Phase.COPYING && !state.isIn(Stage.ENDED);
  }

  void chunk(Entry.SnapshotChunk chunk) throws SQLException {
    if (takesChunks(chunk.table())) {
      update(chunk.table(), snapshot -> snapshot.with(chunk.id()));
      target.snapshots().chunk(chunk);
    }
  }

  void settle(String id) {
    if (takesChunks(id)) {
      update(id, snapshot -> snapshot.in(Stage.SETTLED));
    }
  }

  /** Whether the table's queue takes ordinary changes, and lacks the open transaction. */
  boolean needsTransaction(String id) {
    TableState state = states.of(id);
    SnapshotState snapshot = state.snapshot();
    return state.phase() == Phase.COPYING
        && snapshot != null
        && (snapshot.id() != null || snapshot.stage() == Stage.ENDED)
        && cursor.position().isAfter(cursor.history().position())
        && cursor.position().isAfter(snapshot.position());
  }

  /**
   * Queues a change of the open transaction. Until the end, the staging table may lack its row or
   * have it from any time, so the change must not depend on what it finds.
   *
   * @param reread the row will follow whole
   */
  void write(Change change, boolean reread) throws SQLException {
    Layout layout = change.layout();
    Row before = change.before();
    Row row = before == null ? change.row() : change.row().over(before);
    if (states.of(layout.table()).isIn(Stage.ENDED)) {
      queue(change);
    } else if (change.operation() == Operation.DELETE
        || change.operation() == Operation.DELETE_IF_PRESENT) {
      queue(Change.of(Operation.DELETE_IF_PRESENT, layout, row));
    } else if (!row.complete() && !reread) {
      // The source has made sure that it finds its row.
      queue(change);
    } else {
      if (before != null && !keyOf(layout, before).equals(keyOf(layout, row))) {
        queue(Change.of(Operation.DELETE_IF_PRESENT, layout, before));
      }
      if (!reread) {
        queue(Change.of(Operation.UPSERT, layout, row));
      }
    }
  }

  void reread(Entry.Reread reread) throws SQLException {
    if (isNews(reread.layout().table())) {
      queue(Change.of(Operation.UPSERT, reread.layout(), reread.row()));
    }
  }

  void reshape(Table table) throws SQLException {
    if (isNews(table.id())) {
      target.snapshots().reshape(table);
    }
  }

  /** Format 1 has these between transactions, after the rows. */
  void backfill(Entry.BackfillWrite write) throws SQLException {
    if (cursor.isInTransaction() || isUnended(write.change().layout().table())) {
      target.snapshots().queue(write);
    }
  }

  /** Whether the snapshot has yet to end, and its queue has nothing that is later than this. */
  private boolean isNews(String id) {
    TableState state = states.of(id);
    SnapshotState snapshot = state.snapshot();
    if (state.phase() != Phase.COPYING || state.isIn(Stage.ENDED)) {
      return false;
    } else if (snapshot == null || snapshot.id() == null) {
      return true;
    }
    return cursor.isInTransaction()
        ? needsTransaction(id)
        : !snapshot.position().isAfter(cursor.position());
  }

  private void queue(Change change) throws SQLException {
    Entry.Begin transaction =
        cursor.isInTransaction()
            ? cursor.transaction()
            : new Entry.Begin(cursor.position(), cursor.history().micros(), 0);
    target.snapshots().queue(new Entry.BackfillWrite(change, transaction));
  }

  private void update(String id, UnaryOperator<SnapshotState> step) {
    TableState state = states.of(id);
    if (state.snapshot() != null && state.snapshot().id() != null) {
      states.set(id, state.with(step.apply(state.snapshot())));
    }
  }

  private static Row keyOf(Layout layout, Row row) {
    return row.project(layout.key().stream().mapToInt(layout.names()::indexOf).toArray());
  }
}
