package io.tailrace.source.cockroach.stream;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.catalog.UnreadableTables;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import io.tailrace.source.cockroach.row.RowDecoder;
import io.tailrace.source.cockroach.row.TableReader;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes one window as a transaction. Where the changefeed's message leaves doubt about a row, the
 * row is read from the table as of the window's end, which is the state that the message stands
 * for.
 */
final class WindowWriter {
  private static final int KEYS_PER_QUERY = 500;

  private final Feed out;
  private final Position end;
  private final CockroachServer server;
  private final UnreadableTables unreadable;
  private final Map<RowDecoder, List<List<String>>> doubted = new LinkedHashMap<>();
  private int doubtedKeys;
  private boolean begun;

  WindowWriter(Feed out, Position end, CockroachServer server, UnreadableTables unreadable) {
    this.out = out;
    this.end = end;
    this.server = server;
    this.unreadable = unreadable;
  }

  /** Opens the transaction unless it is open. A window in which nothing happened opens none. */
  void begin() {
    if (!begun) {
      begun = true;
      out.begin(end, Instant.EPOCH.plusNanos(end.major()), 0);
    }
  }

  /**
   * Writes a row's last version.
   *
   * @param trusted whether the message's names are sure to mean the decoder's columns
   */
  void write(RowDecoder table, Version version, boolean trusted, boolean marksJsonNull)
      throws SQLException {
    try {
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
    } catch (BrokenTableException e) {
      report(table, e.getMessage());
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
        List<Row> rows = new TableReader(server.connections(), table, end).rows(keys.getValue());
        rows.forEach(row -> emit(Operation.UPSERT, table, row));
        if (rows.size() != keys.getValue().size()) {
          begin();
          out.invalidate(table.table().description(), "it lacks a row that the changefeed sent");
        }
      } catch (BrokenTableException e) {
        report(table, e.getMessage());
      } catch (SQLException e) {
        report(table, unreadable.add(table.table().id(), server.explain(e, table.table())));
      }
    }
    doubted.clear();
    doubtedKeys = 0;
  }

  private void report(RowDecoder table, String cause) {
    begin();
    out.unreadable(table.table().id(), table.table().label(), cause);
  }

  private void emit(Operation operation, RowDecoder table, Row row) {
    begin();
    out.change(Change.of(operation, table.layout(), row));
  }
}
