package io.tailrace.core.sink;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryVisitor;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.Progress.History;
import io.tailrace.core.sink.api.SnapshotState.Stage;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, for each entry of the followed run, whether the target still needs it. A run may repeat
 * what an earlier one delivered, so everything is judged by position: a table's changes by that
 * table's, descriptions by the highest that any run reached.
 *
 * @param entryKey tells the entry at hand from all others of the log
 */
record EntryApplier(
    Target target,
    TableStateCache states,
    SourceCursor cursor,
    TableLifecycle tables,
    SnapshotIntake snapshots,
    SnapshotEnds ends,
    Supplier<String> entryKey)
    implements EntryVisitor<SQLException> {
  private static final Logger LOG = LoggerFactory.getLogger(EntryApplier.class);

  @Override
  public void onStart(Entry.Start start) throws SQLException {
    cursor.requireNoTransaction();
    History before = cursor.historyIfStarted();
    boolean continues = before != null && before.isContinuedBy(start);
    Set<String> all = states.ids();
    // Tables without a history: the target's progress was deleted, and the log is read again.
    boolean startsOver = !continues && (before != null || !all.isEmpty());
    if (startsOver) {
      LOG.info("The source has started over: every table needs a new copy");
    }
    Set<String> followed = new HashSet<>(start.finished());
    followed.addAll(start.resumed().keySet());
    all.addAll(followed);
    for (String id : all) {
      ChunkId resumed = start.resumed().get(id);
      if (continues && resumed != null) {
        tables.resumeSnapshot(id, resumed, start.resume());
      } else if (continues && followed.contains(id)) {
        tables.resume(id, start.resume());
      } else {
        tables.freeze(id);
        if (!continues) {
          states.set(id, new TableState(followed.contains(id) ? Phase.BROKEN : Phase.GONE, null));
        }
      }
    }
    target.snapshots().discardUnbegun();
    target.snapshots().waiting(new Entry.SnapshotWait(Map.of(), ""));
    cursor.moveTo(continues ? cursor.history().resumedBy(start) : History.startedBy(start));
    if (startsOver) {
      target.schema().startOver();
    }
  }

  @Override
  public void onBegin(Entry.Begin begin) {
    cursor.begin(begin);
    target.setPosition(begin.position());
  }

  @Override
  public void onCommit(Entry.Commit commit) {
    cursor.commit();
  }

  @Override
  public void onWrite(Entry.Write write) throws SQLException {
    write(write.change(), false);
  }

  @Override
  public void onIncompleteWrite(Entry.IncompleteWrite write) throws SQLException {
    write(write.change(), true);
  }

  private void write(Change change, boolean reread) throws SQLException {
    String id = change.layout().table();
    if (tables.needsTransaction(id)) {
      cursor.touch(id);
      target.changes().write(change);
    } else if (snapshots.needsTransaction(id)) {
      cursor.touch(id);
      snapshots.write(change, reread);
    }
  }

  @Override
  public void onTruncate(Entry.Truncate truncate) throws SQLException {
    List<String> needed =
        truncate.tables().stream().map(Layout::table).filter(tables::needsTransaction).toList();
    if (!needed.isEmpty()) {
      needed.forEach(cursor::touch);
      target.changes().truncate(needed);
    }
  }

  @Override
  public void onDescribe(Entry.Describe describe) throws SQLException {
    Position applied = Position.max(cursor.position(), cursor.history().highest());
    List<Description> needed = new ArrayList<>();
    for (Description description : describe.descriptions()) {
      String id = description.id();
      cursor.touch(id);
      boolean dropsTable = description instanceof Description.Dropped && tables.drop(id);
      if (dropsTable || !cursor.isRepeating()) {
        needed.add(description);
      } else if (tables.needsTransaction(id)
          || (states.of(id).isIn(Stage.ENDED) && snapshots.needsTransaction(id))) {
        // The run that first delivered this transaction did not have the table selected.
        tables.markIncomplete(id);
      }
    }
    if (!needed.isEmpty() && target.schema().describe(needed)) {
      // Between transactions it is later than the last one, and so than the rows that stand there.
      cursor.moveTo(
          cursor.history().describedAt(cursor.isInTransaction() ? applied : applied.next()));
    }
  }

  @Override
  public void onCreate(Entry.Create create) throws SQLException {
    Position at = cursor.transaction().position();
    if (cursor.isRepeating()) {
      tables.resume(create.table(), at);
    } else {
      cursor.touch(create.table());
      tables.create(create.table());
    }
  }

  @Override
  public void onKeep(Entry.Keep keep) throws SQLException {
    cursor.requireNoTransaction();
    tables.keep(keep.table(), keep.create());
  }

  @Override
  public void onStale(Entry.Stale stale) throws SQLException {
    tables.freeze(stale.table());
  }

  @Override
  public void onSchemaConfirmed(Entry.SchemaConfirmed confirmed) throws SQLException {
    tables.confirmSchema(confirmed.table());
  }

  @Override
  public void onBroken(Entry.Broken broken) throws SQLException {
    target.setLabel(broken.table(), broken.name());
    tables.breakTable(broken.table(), broken.cause());
  }

  @Override
  public void onSnapshotBegin(Entry.SnapshotBegin begin) throws SQLException {
    cursor.requireNoTransaction();
    tables.beginSnapshot(begin);
  }

  @Override
  public void onSnapshotRows(Entry.SnapshotRows rows) throws SQLException {
    if (snapshots.takesChunks(rows.layout().table())) {
      target.snapshots().load(rows.layout(), rows.text(), entryKey.get());
    }
  }

  @Override
  public void onSnapshotChunk(Entry.SnapshotChunk chunk) throws SQLException {
    snapshots.chunk(chunk);
  }

  @Override
  public void onSnapshotSettled(Entry.SnapshotSettled settled) {
    snapshots.settle(settled.table());
  }

  @Override
  public void onReread(Entry.Reread reread) throws SQLException {
    snapshots.reread(reread);
  }

  @Override
  public void onBackfillWrite(Entry.BackfillWrite write) throws SQLException {
    snapshots.backfill(write);
  }

  @Override
  public void onBackfillReshape(Entry.BackfillReshape reshape) throws SQLException {
    snapshots.reshape(reshape.table());
  }

  @Override
  public void onSnapshotWait(Entry.SnapshotWait wait) throws SQLException {
    target.snapshots().waiting(wait);
  }

  @Override
  public void onSnapshotEnd(Entry.SnapshotEnd end) throws SQLException {
    List<Table> loaded = end.tables().stream().filter(it -> snapshots.isUnended(it.id())).toList();
    if (!loaded.isEmpty()) {
      ends.end(loaded, end.position());
    }
    cursor.moveTo(cursor.history().afterSnapshot(end.position()));
  }
}
