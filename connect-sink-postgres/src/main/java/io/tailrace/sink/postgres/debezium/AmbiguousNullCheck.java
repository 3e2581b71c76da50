package io.tailrace.sink.postgres.debezium;

import io.tailrace.core.model.Row;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.debezium.decode.DecodedEvent;
import io.tailrace.sink.postgres.debezium.decode.EventMapping;
import io.tailrace.sink.postgres.table.TableFacts;
import io.tailrace.sink.postgres.table.TargetTable;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * Judges the nulls of one batch that may stand for unchanged values. Such a null is a real one
 * unless the stored value is large enough for the source to have kept it out of line. One query for
 * each table clears most of them, so that the writer need not be flushed for each row.
 */
final class AmbiguousNullCheck {
  /** PostgreSQL moves a row's largest value out of line for as long as the row exceeds this. */
  private static final int TOAST_THRESHOLD = 2000;

  /** No smaller value is ever moved. */
  private static final int TOAST_POINTER = 24;

  /** Leaves room for a row that has shrunk since, and for types that the target stores tighter. */
  private static final int SMALL_ROW = TOAST_THRESHOLD / 4;

  private final Connection connection;
  private final RowWriter writer;
  private final Set<TargetTable> surveyed = new HashSet<>();

  /** The values that may be large: those that were before the batch, and those it has written. */
  private final Set<Cell> suspects = new HashSet<>();

  private record Cell(TargetTable table, List<String> key, String column) {}

  /** Nothing of the batch may have been written yet. */
  AmbiguousNullCheck(Connection connection, RowWriter writer, List<DecodedEvent> batch)
      throws SQLException {
    this.connection = connection;
    this.writer = writer;
    IdentityHashMap<EventMapping, List<List<String>>> keys = new IdentityHashMap<>();
    for (DecodedEvent event : batch) {
      if (event instanceof DecodedEvent.Rows rows && !rows.ambiguous().isEmpty()) {
        keys.computeIfAbsent(rows.mapping(), unused -> new ArrayList<>()).add(oldKey(rows));
      }
    }
    for (Map.Entry<EventMapping, List<List<String>>> table : keys.entrySet()) {
      surveyed.add(table.getKey().table());
      suspects.addAll(large(table.getKey(), table.getValue()));
    }
  }

  /** Why these changes must not be written, if so. It must see all of the batch, in order. */
  Optional<String> objection(DecodedEvent.Rows rows) throws SQLException {
    EventMapping mapping = rows.mapping();
    if (!surveyed.contains(mapping.table())) {
      return Optional.empty();
    }
    List<String> key = oldKey(rows);
    for (EventMapping.Column column : rows.ambiguous()) {
      Cell cell = new Cell(mapping.table(), key, column.name());
      if (suspects.contains(cell)) {
        writer.flush();
        if (large(mapping, List.of(key)).contains(cell)) {
          return Optional.of(
              "the column %s has a large value, and for its type Debezium sends null both when that is unchanged and when it is removed. Give the source's table REPLICA IDENTITY FULL, set this record aside, and update the row once more"
                  .formatted(column.name()));
        }
      }
    }
    suspect(mapping, rows.changes().get(rows.changes().size() - 1).row());
    return Optional.empty();
  }

  private void suspect(EventMapping mapping, Row written) {
    String[] fields = written.fields();
    for (int i = 0; i < fields.length; i++) {
      EventMapping.Column column = mapping.columns().get(i);
      if (column.nullIfUnsent() && !fields[i].equals(Row.NULL)) {
        suspects.add(new Cell(mapping.table(), key(mapping, written), column.name()));
      }
    }
  }

  private List<Cell> large(EventMapping mapping, List<List<String>> keys) throws SQLException {
    List<EventMapping.Column> columns =
        mapping.columns().stream().filter(EventMapping.Column::nullIfUnsent).toList();
    Object[] arrays =
        IntStream.range(0, keys.get(0).size())
            .mapToObj(i -> keys.stream().map(key -> Row.value(key.get(i))).toArray(String[]::new))
            .toArray();
    return Queries.list(
        connection,
        query(mapping, columns),
        row ->
            new Cell(
                mapping.table(), keys.get(row.getInt(1) - 1), columns.get(row.getInt(2)).name()),
        arrays);
  }

  private static String query(EventMapping mapping, List<EventMapping.Column> columns) {
    TableFacts table = mapping.facts();
    StringJoiner arrays = new StringJoiner(", ");
    StringJoiner names = new StringJoiner(", ");
    StringJoiner matches = new StringJoiner(" AND ");
    for (int i = 0; i < mapping.columns().size(); i++) {
      EventMapping.Column column = mapping.columns().get(i);
      if (column.key()) {
        arrays.add("unnest(?::text[])");
        names.add("k" + i);
        matches.add(column.stored().equalTo("t", "k.k" + i));
      }
    }
    // The largest value of a row is at least its share.
    int least = Math.max(TOAST_POINTER, TOAST_THRESHOLD / mapping.columns().size());
    StringJoiner sizes = new StringJoiner(", ");
    for (int i = 0; i < columns.size(); i++) {
      sizes.add(
          "(%s, pg_column_compression(t.%2$s) IS NOT NULL OR pg_column_size(t.%2$s) > %3$s AND pg_column_size(t.*) > %4$s)"
              .formatted(i, Quote.name(columns.get(i).stored().name()), least, SMALL_ROW));
    }
    return "SELECT k.n, c.i FROM ROWS FROM (%s) WITH ORDINALITY k(%s, n) JOIN %s t ON %s, LATERAL (VALUES %s) c(i, large) WHERE c.large"
        .formatted(arrays, names, table.only(), matches, sizes);
  }

  private static List<String> oldKey(DecodedEvent.Rows rows) {
    return key(rows.mapping(), rows.changes().get(0).row());
  }

  private static List<String> key(EventMapping mapping, Row row) {
    String[] fields = row.fields();
    return IntStream.range(0, fields.length)
        .filter(i -> mapping.columns().get(i).key())
        .mapToObj(i -> fields[i])
        .toList();
  }
}
