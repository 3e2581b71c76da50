package io.tailrace.source.mssql.stream;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.spool.Spool;
import io.tailrace.core.spool.SpoolBuffer;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableQueries;
import io.tailrace.source.mssql.row.UnreadableTableException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The net changes of all tables up to one version. They wait in the spool, so that no transaction
 * stays open on the source while Kafka is slow, and none is sent before all are known to be whole.
 */
public final class ChangeWindow implements AutoCloseable {
  private static final char UPSERT = 'U';
  private static final char DELETE = 'D';
  private static final char NEXT_TABLE = 'T';
  private static final int KEY_COLUMN = 3;

  private final SpoolBuffer changes;
  private final Deque<Layout> layouts = new ArrayDeque<>();

  public ChangeWindow(Spool spool) {
    changes = spool.newBuffer();
  }

  /**
   * Reads a table's changes after a version.
   *
   * @param snapshot whether the rows are exactly those of the window's version
   */
  public void read(Session session, MappedTable table, long after, boolean snapshot)
      throws SQLException {
    int rowColumn = KEY_COLUMN + table.key().size();
    int[] keyPlaces = table.key().stream().mapToInt(table.fields()::indexOf).toArray();
    TableQueries.run(
        session,
        table.source(),
        TableQueries.changes(table),
        List.of(after),
        result -> {
          boolean exists = result.getBoolean(2);
          Row key = deliverableKey(table, result);
          // A row that exists is sent whatever the letter says: old builds misorder D and I.
          if (exists) {
            Row row = table.read(table.fields(), result, rowColumn);
            if (key != null && !key.equals(row.project(keyPlaces))) {
              add(DELETE, table.around(key));
            }
            add(UPSERT, row);
          } else if (result.getString(1).equals("D")) {
            if (key != null) {
              add(DELETE, table.around(key));
            }
          } else if (snapshot) {
            throw UnreadableTableException.hiddenRow(
                table.source(), key == null ? "unreadable" : key.text());
          }
          // Without a snapshot, a missing row was deleted a moment ago: the next window says so.
          return true;
        });
    layouts.add(table.layout());
    changes.add(String.valueOf(NEXT_TABLE));
  }

  /**
   * Null for a key that PostgreSQL cannot hold, under which the target can have no row to delete.
   * Tracking still lists such a key after it has been corrected.
   */
  private static @Nullable Row deliverableKey(MappedTable table, ResultSet result)
      throws SQLException {
    try {
      return table.read(table.key(), result, KEY_COLUMN);
    } catch (UnreadableTableException e) {
      return null;
    }
  }

  private void add(char operation, Row row) {
    changes.add(operation + row.text());
  }

  /** Into an open unit. */
  public void send(Feed feed) {
    changes.drain(
        text -> {
          if (text.charAt(0) == NEXT_TABLE) {
            layouts.removeFirst();
            return;
          }
          Layout layout = layouts.getFirst();
          Change.Operation operation =
              text.charAt(0) == UPSERT
                  ? Change.Operation.UPSERT
                  : Change.Operation.DELETE_IF_PRESENT;
          feed.change(
              Change.of(operation, layout, new Row(text.substring(1), layout.fields().size())));
        });
  }

  @Override
  public void close() {
    changes.close();
  }
}
