package io.tailrace.sink.postgres.log;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.SnapshotLoader;
import java.sql.SQLException;
import java.util.List;

/**
 * Loads snapshots into staging tables, and queues their tables' changes. {@link EndSteps} does the
 * rest.
 */
final class PostgresSnapshotLoader implements SnapshotLoader {
  /** Below this, an end takes hardly longer than opening a session for it. */
  private static final long LARGE_BYTES = 4 << 20;

  private final SessionState work;
  private final EndSteps ends;

  PostgresSnapshotLoader(SessionState work, EndSteps ends) {
    this.work = work;
    this.ends = ends;
  }

  @Override
  public void begin(Entry.SnapshotBegin begin) throws SQLException {
    Table table = begin.table();
    ends.forget(table.id());
    work.tables.setCopiedRows(table.id(), 0);
    work.tables.setCopiedFraction(table.id(), null);
    work.snapshots.begin(begin);
    work.router.alter(List.of(table.id()), unused -> work.staging.begin(table));
  }

  @Override
  public void resume(String table) {
    work.snapshots.of(table).setResumed();
  }

  @Override
  public void load(Layout layout, String lines, String key) throws SQLException {
    work.rows.load(layout, lines, key);
  }

  @Override
  public void chunk(Entry.SnapshotChunk chunk) throws SQLException {
    work.rows.chunk(chunk);
  }

  /** Does no work on the schema, which would check the other tables' deferrable keys too early. */
  @Override
  public void queue(Entry.BackfillWrite write) throws SQLException {
    work.queue.add(write.change().layout().table(), write);
    ends.queued(write.change());
  }

  @Override
  public void reshape(Table table) throws SQLException {
    work.queue.add(table.id(), new Entry.BackfillReshape(table));
  }

  @Override
  public boolean end(List<Table> tables) throws SQLException {
    List<String> ids = tables.stream().map(Table::id).toList();
    boolean deferrable = work.router.call(ids, () -> work.planner.noteEnd(tables));
    for (Table table : tables) {
      work.snapshots.of(table.id()).setEnded();
      // The changes that follow have this shape, whatever the queue has led to.
      if (work.queue.has(table.id())
          || !work.router.call(ids, () -> work.planner.isStagedAs(table))) {
        reshape(table);
      }
    }
    return deferrable && (work.rows.hasChunks(ids) || areLarge(ids));
  }

  @Override
  public Step prepareEnd(List<String> tables) throws SQLException {
    return ends.prepare(tables);
  }

  /** With soft deletes the rows are still needed, as tombstones. */
  @Override
  public void expectTruncate(String table) throws SQLException {
    if (!work.schema.options().softDeletes() && !work.snapshots.isFilled(table)) {
      List<String> ids = List.of(table);
      discard(table);
      work.tables.setCopiedRows(table, 0);
      work.router.alter(ids, unused -> work.staging.begin(work.planner.described(ids).get(0)));
    }
  }

  @Override
  public void finishEnd(List<String> tables) throws SQLException {
    ends.finish(tables);
  }

  @Override
  public boolean mayOvertakeEnd(List<Description> descriptions, List<String> tables)
      throws SQLException {
    return !work.conflicts.any(descriptions, tables);
  }

  @Override
  public void discard(String table) throws SQLException {
    ends.forget(table);
    work.queue.clear(table);
    work.router.alter(unused -> work.staging.discard(table));
    work.deadLetters.discardSnapshot(table);
  }

  @Override
  public void discardUnbegun() throws SQLException {
    for (String table : work.queue.tables()) {
      if (!work.planner.hasBegun(table)) {
        work.queue.clear(table);
      }
    }
  }

  @Override
  public void waiting(Entry.SnapshotWait wait) throws SQLException {
    work.snapshots.setWaits(wait);
  }

  private boolean areLarge(List<String> tables) throws SQLException {
    for (String table : tables) {
      if (work.queue.holds(table, LARGE_BYTES / tables.size())) {
        return true;
      }
    }
    return work.router.call(tables, () -> work.planner.size(tables)) >= LARGE_BYTES;
  }
}
