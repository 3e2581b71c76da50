package io.tailrace.source.mssql.stream;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.spool.Spool;
import io.tailrace.core.spool.SpoolBuffer;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.catalog.TrackedCommit;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableQueries;
import io.tailrace.source.mssql.row.UnreadableTableException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The net changes of all tables up to one version. They wait in the spool, so that no transaction
 * stays open on the source while Kafka is slow, and none is sent before all are known to be whole.
 */
final class ChangeWindow implements AutoCloseable {
  private static final char UPSERT = 'U';
  private static final char DELETE = 'D';
  private static final char NEXT_TABLE = 'T';
  private static final int KEY_COLUMN = 3;

  private final SpoolBuffer changes;
  private final boolean isolated;
  private final Deque<Layout> layouts = new ArrayDeque<>();

  /**
   * Begins empty.
   *
   * @param isolated whether it is read from one database snapshot, so that no row is any newer
   */
  ChangeWindow(Spool spool, boolean isolated) {
    changes = spool.newBuffer();
    this.isolated = isolated;
  }

  /**
   * Reads each table's changes after its version.
   *
   * @return all the tables that cannot be read. If there is one, the window must not be sent
   */
  Map<SqlServerTable, UnreadableTableException> read(Session session, Map<MappedTable, Long> starts)
      throws SQLException {
    Map<SqlServerTable, UnreadableTableException> failures = new HashMap<>();
    for (Map.Entry<MappedTable, Long> start : starts.entrySet()) {
      try {
        read(session, start.getKey(), start.getValue());
      } catch (UnreadableTableException e) {
        failures.put(start.getKey().source(), e);
      }
    }
    return failures;
  }

  private void read(Session session, MappedTable table, long after) throws SQLException {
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
          // A row that exists is sent whatever the operation says: old builds misorder D and I.
          if (exists) {
            Row row = MappedTable.read(table.fields(), result, rowColumn);
            if (key != null && !key.equals(row.project(keyPlaces))) {
              add(DELETE, table.widen(key));
            }
            add(UPSERT, row);
          } else if (result.getString(1).equals("D")) {
            if (key != null) {
              add(DELETE, table.widen(key));
            }
          } else if (isolated) {
            throw UnreadableTableException.hiddenRow(
                table.source(), key == null ? "unreadable" : key.text());
          }
          // Without isolation, a missing row was deleted a moment ago: the next window says so.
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
      return MappedTable.read(table.key(), result, KEY_COLUMN);
    } catch (UnreadableTableException e) {
      return null;
    }
  }

  private void add(char operation, Row row) {
    changes.add(operation + row.text());
  }

  /** Without changes, the transaction stays out of the log, and the note waits for a heartbeat. */
  void send(long version, Optional<TrackedCommit> commit, Feed feed) {
    feed.begin(Position.counter(version), Instant.now(), version);
    commit.ifPresent(it -> it.note(feed));
    changes.drain(
        text -> {
          if (text.charAt(0) == NEXT_TABLE) {
            layouts.removeFirst();
            return;
          }
          Layout layout = layouts.getFirst();
          Operation operation =
              text.charAt(0) == UPSERT ? Operation.UPSERT : Operation.DELETE_IF_PRESENT;
          feed.change(
              Change.of(operation, layout, new Row(text.substring(1), layout.fields().size())));
        });
    feed.commit();
  }

  @Override
  public void close() {
    changes.close();
  }
}
