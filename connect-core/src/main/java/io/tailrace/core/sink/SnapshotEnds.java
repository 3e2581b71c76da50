package io.tailrace.core.sink;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.Progress.History;
import io.tailrace.core.sink.api.SnapshotLoader.Step;
import io.tailrace.core.sink.api.SnapshotState;
import io.tailrace.core.sink.api.SnapshotState.Stage;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * Ends snapshots, at once or when the target has prepared that in the background.
 *
 * <p>From its end on, a staging table with its queue follows the source as a live table would, and
 * turns live at some later position. But the source no longer voids it, so an entry that could
 * change what its rows or its queue mean finishes the end first.
 */
record SnapshotEnds(Target target, TableStateCache states, SourceCursor cursor) {

  void end(List<Table> tables, Position at) throws SQLException {
    List<String> ids = tables.stream().map(Table::id).toList();
    target.setPosition(at);
    // Before the states change: a table may be listed for an earlier snapshot.
    List<List<String>> ends = new ArrayList<>(unfinished());
    for (String id : ids) {
      SnapshotState before = states.of(id).snapshot();
      SnapshotState ended =
          new SnapshotState(before == null ? null : before.id(), Stage.ENDED, at, Map.of());
      // The old rows may be replaced from here on, so no run can resume from them.
      states.set(id, new TableState(Phase.COPYING, null, null, ended));
    }
    // A deferred end takes its position from the run, which must therefore have got this far.
    if (target.snapshots().end(tables) && !at.isAfter(cursor.history().position())) {
      ends.add(ids);
    } else {
      finish(ids, at);
    }
    cursor.moveTo(cursor.history().deferring(List.copyOf(ends)));
  }

  boolean anyDeferred() {
    History history = cursor.historyIfStarted();
    return history != null && !history.deferred().isEmpty();
  }

  /** Between source transactions. Returns whether it has done anything that needs a commit. */
  boolean advance() throws SQLException {
    if (!anyDeferred()) {
      return false;
    }
    target.changes().flush();
    target.setPosition(cursor.position());
    Step step = Step.WAITING;
    for (Iterator<List<String>> ends = unfinished().iterator();
        step == Step.WAITING && ends.hasNext(); ) {
      List<String> tables = ends.next();
      step = target.snapshots().prepareEnd(tables);
      if (step == Step.READY) {
        finish(tables, cursor.position());
      } else if (step == Step.ADVANCED) {
        // It goes to the back, so that an end of many steps does not hold the others up.
        List<List<String>> turns = new ArrayList<>(unfinished());
        turns.remove(tables);
        turns.add(tables);
        cursor.moveTo(cursor.history().deferring(turns));
      }
    }
    cursor.moveTo(cursor.history().deferring(unfinished()));
    return step != Step.WAITING;
  }

  /** For an entry that is more than rows. */
  void finishBefore(Entry entry) throws SQLException {
    if (!anyDeferred() || !(entry instanceof Entry.Describe || entry instanceof Entry.Truncate)) {
      return;
    }
    for (List<String> family : unfinished()) {
      List<String> tables = family.stream().filter(id -> !drops(entry, id)).toList();
      if (!tables.isEmpty() && !mayOvertake(entry, tables)) {
        for (String id : tables) {
          if (truncates(entry, id)) {
            target.snapshots().expectTruncate(id);
          }
        }
        finish(tables, cursor.position());
      }
    }
  }

  private boolean truncates(Entry entry, String id) {
    return entry instanceof Entry.Truncate truncate
        && truncate.tables().stream().anyMatch(layout -> layout.table().equals(id))
        && lacksTransaction(id)
        && cursor.position().isAfter(cursor.history().position());
  }

  private static boolean drops(Entry entry, String id) {
    return entry instanceof Entry.Describe describe
        && describe.descriptions().stream()
            .anyMatch(it -> it instanceof Description.Dropped && it.id().equals(id));
  }

  private boolean mayOvertake(Entry entry, List<String> tables) throws SQLException {
    if (cursor.isInTransaction() && tables.stream().noneMatch(this::lacksTransaction)) {
      return true;
    } else if (entry instanceof Entry.Truncate truncate) {
      return truncate.tables().stream().noneMatch(layout -> tables.contains(layout.table()));
    }
    return target.snapshots().mayOvertakeEnd(((Entry.Describe) entry).descriptions(), tables);
  }

  private boolean lacksTransaction(String id) {
    return cursor.position().isAfter(requireNonNull(states.of(id).snapshot()).position());
  }

  /** Inside a source transaction, the tables then hold its first part, as the live ones do. */
  private void finish(List<String> tables, Position position) throws SQLException {
    target.setPosition(position);
    target.snapshots().finishEnd(tables);
    for (String id : tables) {
      SnapshotState ended = requireNonNull(states.of(id).snapshot());
      Position has = Position.max(ended.position(), cursor.history().position());
      states.set(id, new TableState(Phase.LIVE, has, null, ended.id() == null ? null : ended));
    }
  }

  /** The deferred ends, in turn, less the tables that are live, broken or void by now. */
  private List<List<String>> unfinished() {
    return cursor.history().deferred().stream()
        .map(tables -> tables.stream().filter(id -> states.of(id).isIn(Stage.ENDED)).toList())
        .filter(tables -> !tables.isEmpty())
        .toList();
  }
}
