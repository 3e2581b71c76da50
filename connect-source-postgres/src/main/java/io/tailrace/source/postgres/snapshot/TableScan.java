package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.encoding.StrayBytesException;
import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Reads one table in ranges of pages. The snapshot pins rows but not the catalog, and the table is
 * locked for one range at a time, so each range finds out anew what has become of it.
 */
final class TableScan {
  static final String CHANGED = "source schema changed during the snapshot";

  /** What a range should hold, out-of-line values included. */
  private static final long RANGE_BYTES = 2 << 20;

  private static final int CHUNK_BYTES = 32 << 10;

  private static final String SIZE =
      """
      SELECT pg_relation_size(oid) / current_setting('block_size')::int,
             pg_relation_size(oid) + coalesce(pg_relation_size(reltoastrelid), 0)
        FROM pg_class WHERE oid = ?::oid
      """;

  private static final String IDENTITY =
      """
      SELECT unnest(indkey[0:indnkeyatts - 1]) FROM pg_index JOIN pg_class c ON c.oid = indrelid
       WHERE indrelid = ?::oid AND indisreplident AND relreplident = 'i'
      """;

  private final SnapshotConnections readers;
  private final SchemaTracker tracker;
  private final Table table;
  private final Optional<String> filter;
  private final TextDependencies forms;
  private final Layout whole;

  private TableScan(
      SnapshotConnections readers,
      SchemaTracker tracker,
      Table table,
      Optional<String> filter,
      TextDependencies forms,
      List<String> key) {
    this.readers = readers;
    this.tracker = tracker;
    this.table = table;
    this.filter = filter;
    this.forms = forms;
    this.whole = layout(table.columns(), key);
  }

  /** The size is read after the snapshot was taken, so every row that it sees lies within. */
  static List<Snapshot.Chunk> plan(
      SnapshotConnections readers, SchemaTracker tracker, Connection inSnapshot, Table table)
      throws SQLException {
    TableScan scan =
        new TableScan(
            readers,
            tracker,
            table,
            tracker.rowFilter(inSnapshot, table.id()),
            TextDependencies.read(inSnapshot, table),
            key(inSnapshot, table));
    try (PreparedStatement query = inSnapshot.prepareStatement(SIZE)) {
      query.setString(1, table.id());
      ResultSet size = query.executeQuery();
      size.next();
      // Even an empty table has a range, which notices if it only looks empty.
      long pages = Math.max(1, size.getLong(1));
      long step = Math.max(1, pages / (size.getLong(2) / RANGE_BYTES + 1));
      List<Snapshot.Chunk> ranges = new ArrayList<>();
      for (long first = 0; first < pages; first += step) {
        ranges.add(scan.range(first, first + step));
      }
      return ranges;
    }
  }

  /** The stream's rows go by the replica identity, and a row must have one key in both. */
  private static List<String> key(Connection inSnapshot, Table table) throws SQLException {
    List<Integer> identity = Queries.list(inSnapshot, IDENTITY, row -> row.getInt(1), table.id());
    return identity.isEmpty()
        ? table.key()
        : table.columns().stream()
            .filter(column -> identity.contains(column.id()))
            .map(Table.Column::name)
            .toList();
  }

  private Snapshot.Chunk range(long first, long end) {
    return out -> {
      try {
        readers.onTable(table, connection -> read(connection, first, end, out));
      } catch (SQLException e) {
        if (SqlStates.is(e, LockedTable.BUSY)) {
          return range(first, end);
        }
        throw e;
      }
      if (!forms.agreeWith(readers.now(connection -> TextDependencies.read(connection, table)))) {
        throw new SnapshotAbortedException(
            CHANGED + ": its key or a type of its columns was altered");
      }
      return null;
    };
  }

  private long read(Connection connection, long first, long end, Snapshot.Rows out)
      throws SQLException {
    LockedTable locked = LockedTable.lock(connection, table);
    Layout layout = layoutOf(locked);
    ServerEncoding encoding = ServerEncoding.of(connection);
    CopyOut copy =
        connection
            .unwrap(PGConnection.class)
            .getCopyAPI()
            .copyOut(
                "COPY (SELECT "
                    + Quote.names(locked.columns().values())
                    + " FROM ONLY "
                    + locked.name()
                    + " WHERE ctid >= '("
                    + first
                    + ",0)' AND ctid < '("
                    + end
                    + ",0)'"
                    + filter.map(condition -> " AND (" + condition + ")").orElse("")
                    + ") TO STDOUT (ENCODING 'SQL_ASCII')");
    ByteArrayOutputStream chunk = new ByteArrayOutputStream(CHUNK_BYTES);
    for (byte[] row = copy.readFromCopy(); row != null; row = copy.readFromCopy()) {
      if (chunk.size() > 0 && chunk.size() + row.length > CHUNK_BYTES) {
        out.addLines(layout, decode(chunk.toByteArray(), encoding, layout));
        chunk.reset();
      }
      if (row.length > CHUNK_BYTES) {
        RowLimit.check(layout, row.length);
        out.addLines(layout, decode(row, encoding, layout));
      } else {
        chunk.writeBytes(row);
      }
    }
    out.addLines(layout, decode(chunk.toByteArray(), encoding, layout));
    return copy.getHandledRowCount();
  }

  private String decode(byte[] bytes, ServerEncoding encoding, Layout layout) {
    try {
      String lines = encoding.decodeExactly(bytes);
      tracker.copied(layout, lines);
      return lines;
    } catch (StrayBytesException e) {
      throw e.in(layout);
    }
  }

  /** The captured columns that are left, under their captured names. */
  private Layout layoutOf(LockedTable locked) {
    if (locked.columns().size() == table.columns().size()) {
      return whole;
    }
    List<Table.Column> left =
        table.columns().stream()
            .filter(column -> locked.columns().containsKey(column.id()))
            .toList();
    Layout layout = layout(left, whole.key());
    // The changes that are held back find their rows by the key, or else by every column.
    if (table.key().isEmpty()
        || !layout.names().containsAll(table.key())
        || !layout.names().containsAll(layout.key())) {
      throw new SnapshotAbortedException(
          CHANGED + ": a column that identifies its rows was dropped");
    }
    return layout;
  }

  private Layout layout(List<Table.Column> columns, List<String> key) {
    return Table.plain(table.id(), table.schema(), table.name(), columns, key, "").layout();
  }
}
