package io.tailrace.sink.postgres.log;

import io.tailrace.core.model.Change;
import io.tailrace.core.sink.api.ChangeWriter;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RefusedRow;
import io.tailrace.sink.postgres.write.TruncateException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Hands the changes of live tables to the row writer. */
record PostgresChangeWriter(SessionState work) implements ChangeWriter {

  @Override
  public void write(Change change) throws SQLException {
    TargetTable table = work.router.live(change.layout().table());
    if (table == null) {
      work.refuse(RefusedRow.withoutTable(change, work.position));
    } else {
      work.writer.write(table, work.oids.inTable(change), work.position);
    }
    work.counts.add(change.operation());
  }

  /** If that fails under quarantine, each table is tried by itself. */
  @Override
  public void truncate(List<String> ids) throws SQLException {
    work.router.alter(ids, schema -> schema.requireWholeFamilies(ids));
    List<TargetTable> emptied = new ArrayList<>();
    for (String id : ids) {
      TargetTable table = work.router.live(id);
      if (table != null) {
        work.router.alter(List.of(id), schema -> schema.takeOver(id));
        emptied.add(table);
      }
    }
    try {
      work.writer.truncate(emptied, work.position);
    } catch (TruncateException refused) {
      if (!work.quarantines) {
        throw TableException.stopped(ids, refused);
      } else if (ids.size() == 1) {
        work.deadLetters.add(refused, ids.get(0), work.tables.name(ids.get(0)), work.position);
      } else {
        for (String id : ids) {
          truncate(List.of(id));
        }
      }
    }
  }

  @Override
  public void flush() throws SQLException {
    work.rows.drain();
    work.writer.flush();
  }
}
