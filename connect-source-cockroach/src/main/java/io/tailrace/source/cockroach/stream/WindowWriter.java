package io.tailrace.source.cockroach.stream;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import io.tailrace.source.cockroach.row.RowDecoder;
import io.tailrace.source.cockroach.row.TableReader;
import io.tailrace.source.cockroach.schema.ReadFaults;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes one window as a unit. Where the feed's message leaves doubt about a row, the row is read
 * from the table as of the window's end, which is the state that the message stands for.
 */
final class WindowWriter {
  private static final int KEYS_PER_QUERY = 500;

  private final Feed out;
  private final Position end;
  private final Pool<Connection> connections;
  private final ReadFaults faults;

  private final Map<RowDecoder, List<List<String>>> doubted = new LinkedHashMap<>();
  private int doubtedKeys;
  private boolean begun;

  WindowWriter(Feed out, Position end, Pool<Connection> connections, ReadFaults faults) {
    this.out = out;
    this.end = end;
    this.connections = connections;
    this.faults = faults;
  }

  /** The feed, with the unit open. A window in which nothing happened never opens one. */
  Feed transaction() {
    if (!begun) {
      begun = true;
      out.begin(end, Instant.EPOCH.plusNanos(end.major()), 0);
    }
    return out;
  }

  /**
   * Writes a row's last version.
   *
   * @param trusted whether the message's names are sure to mean the decoder's columns
   */
  void write(RowDecoder table, Version version, boolean trusted, boolean marksJsonNull)
      throws SQLException {
    try {
      decode(table, version, trusted, marksJsonNull);
    } catch (BrokenTableException e) {
      unreadable(table, e.getMessage());
    }
  }

  private void decode(RowDecoder table, Version version, boolean trusted, boolean marksJsonNull)
      throws SQLException {
    Row row = trusted ? table.fromFeed(version.row(), marksJsonNull) : null;
    if (version.deleted()) {
      emit(Operation.DELETE_IF_PRESENT, table, row != null ? row : table.keyOnly(version.key()));
    } else if (row != null) {
      emit(Operation.UPSERT, table, row);
    } else {
      doubted.computeIfAbsent(table, unused -> new ArrayList<>()).add(table.key(version.key()));
      if (++doubtedKeys == KEYS_PER_QUERY) {
        readDoubted();
      }
    }
  }

  void finish() throws SQLException {
    readDoubted();
    if (begun) {
      out.commit();
    } else {
      out.advance(end);
    }
  }

  private void readDoubted() throws SQLException {
    for (Map.Entry<RowDecoder, List<List<String>>> keys : doubted.entrySet()) {
      RowDecoder table = keys.getKey();
      try {
        read(table, keys.getValue());
      } catch (BrokenTableException e) {
        unreadable(table, e.getMessage());
      } catch (SQLException e) {
        unreadable(table, faults.add(table.table(), e));
      }
    }
    doubted.clear();
    doubtedKeys = 0;
  }

  private void read(RowDecoder table, List<List<String>> keys) throws SQLException {
    List<Row> rows =
        connections.use(connection -> new TableReader(connection, table, end).rows(keys));
    rows.forEach(row -> emit(Operation.UPSERT, table, row));
    if (rows.size() != keys.size()) {
      transaction()
          .invalidate(table.table().description(), "it lacks a row that the changefeed sent");
    }
  }

  private void unreadable(RowDecoder table, String cause) {
    transaction().unreadable(table.table().id(), table.table().label(), cause);
  }

  private void emit(Operation operation, RowDecoder table, Row row) {
    transaction().change(Change.of(operation, table.layout(), row));
  }
}
