package io.tailrace.core.sink;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.Progress.History;
import io.tailrace.core.sink.api.SnapshotLoader.Step;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Ends snapshots, at once or when the target has prepared that in the background.
 *
 * <p>A deferred end is the end that the source would have written, had it buffered the tables'
 * changes for longer: those become backfill, and the tables turn live at a later position. So only
 * entries that leave the tables' definitions and states alone may overtake it. Any other entry
 * finishes the deferred ends that it could concern first, oldest first.
 */
record SnapshotEnds(Target target, TableStateCache states, SourceCursor cursor) {

  /** Each keeps a staging table, and one transaction may need the locks of all. */
  private static final int MOST_DEFERRED = 50;

  void end(List<Table> tables, Position at) throws SQLException {
    List<String> ids = tables.stream().map(Table::id).toList();
    target.setPosition(at);
    // A deferred end takes its position from the run, which must therefore have got this far.
    if (!at.isAfter(cursor.history().position())
        && deferred().size() < MOST_DEFERRED
        && target.snapshots().deferEnd(tables)) {
      cursor.moveTo(
          cursor.history().deferring(Stream.concat(deferred().stream(), Stream.of(ids)).toList()));
      // The old rows may be replaced from here on, so no run can resume from them.
      ids.forEach(id -> states.set(id, new TableState(Phase.COPYING, null)));
    } else {
      target.snapshots().end(tables);
      ids.forEach(id -> states.set(id, new TableState(Phase.LIVE, at)));
    }
  }

  boolean anyDeferred() {
    return !deferred().isEmpty();
  }

  /** Whether the table's end is deferred, and it is to take the open transaction as backfill. */
  boolean needsTransaction(String id) {
    return isLoading(id)
        && isDeferred(id)
        && cursor.position().isAfter(cursor.history().position());
  }

  /** Between source transactions. Returns whether it has done anything that needs a commit. */
  boolean advance() throws SQLException {
    if (!anyDeferred()) {
      return false;
    }
    target.changes().flush();
    target.setPosition(cursor.position());
    List<String> tables = oldest();
    Step step = tables.isEmpty() ? Step.READY : target.snapshots().prepareEnd(tables);
    if (step == Step.READY) {
      finishOldest();
    }
    return step != Step.WAITING;
  }

  /** For an entry that is more than rows. */
  void finishBefore(Entry entry) throws SQLException {
    while (anyDeferred() && !mayOvertake(entry)) {
      finishOldest();
    }
  }

  private boolean mayOvertake(Entry entry) {
    if (entry instanceof Entry.Describe describe) {
      return target.snapshots().mayOvertakeEnds(describe.descriptions());
    } else if (entry instanceof Entry.Truncate truncate) {
      return truncate.tables().stream().noneMatch(layout -> isDeferred(layout.table()));
    } else if (entry instanceof Entry.Stale stale) {
      return !isDeferred(stale.table());
    } else if (entry instanceof Entry.SnapshotBegin begin) {
      return !isDeferred(begin.table().id());
    }
    return entry instanceof Entry.BackfillReshape || entry instanceof Entry.SnapshotEnd;
  }

  /** Inside a source transaction, the tables then hold its first part, as the live ones do. */
  private void finishOldest() throws SQLException {
    List<String> tables = oldest();
    if (!tables.isEmpty()) {
      target.setPosition(cursor.position());
      target.snapshots().finishEnd(tables);
    }
    tables.forEach(id -> states.set(id, new TableState(Phase.LIVE, cursor.history().position())));
    cursor.moveTo(cursor.history().deferring(deferred().stream().skip(1).toList()));
  }

  /** Less the tables that have broken since. */
  private List<String> oldest() {
    return deferred().get(0).stream().filter(this::isLoading).toList();
  }

  private boolean isLoading(String id) {
    return states.of(id).phase() == Phase.COPYING;
  }

  private boolean isDeferred(String id) {
    return deferred().stream().anyMatch(tables -> tables.contains(id));
  }

  private List<List<String>> deferred() {
    History history = cursor.historyIfStarted();
    return history == null ? List.of() : history.deferred();
  }
}
