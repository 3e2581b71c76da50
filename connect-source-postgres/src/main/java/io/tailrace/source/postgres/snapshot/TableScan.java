package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.ddl.SnapshotDescriber;
import io.tailrace.source.postgres.encoding.ServerEncoding;
import io.tailrace.source.postgres.encoding.StrayBytesException;
import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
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

  private static final int BUFFER_BYTES = 32 << 10;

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

  private final SnapshotReader reader;
  private final SnapshotDescriber describer;
  private final Table table;
  private final Optional<String> filter;
  private final TextDependencies dependencies;
  private final Layout whole;

  TableScan(SnapshotReader reader, SnapshotDescriber describer, Connection inSnapshot, Table table)
      throws SQLException {
    this.reader = reader;
    this.describer = describer;
    this.table = table;
    this.filter = describer.rowFilter(inSnapshot, table.id());
    this.dependencies = TextDependencies.read(inSnapshot, table);
    this.whole = layout(table.columns(), key(inSnapshot, table));
  }

  /** The size is read after the snapshot was taken, so every row that it sees lies within. */
  List<Snapshot.Chunk> ranges(Connection inSnapshot) throws SQLException {
    return Queries.list(
            inSnapshot, SIZE, size -> ranges(size.getLong(1), size.getLong(2)), table.id())
        .get(0);
  }

  private List<Snapshot.Chunk> ranges(long pagesInUse, long bytes) {
    // Even an empty table has a range, which notices if it only looks empty.
    long pages = Math.max(1, pagesInUse);
    long step = Math.max(1, pages / (bytes / RANGE_BYTES + 1));
    return LongStream.iterate(0, first -> first < pages, first -> first + step)
        .mapToObj(first -> range(first, first + step))
        .toList();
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
        reader.onTable(table, connection -> read(connection, first, end, out));
      } catch (SQLException e) {
        if (SqlStates.is(e, LockedTable.BUSY)) {
          return range(first, end);
        }
        throw e;
      }
      if (!dependencies.agreeWith(
          reader.connections().use(now -> TextDependencies.read(now, table)))) {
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
    String command =
        "COPY (SELECT %s FROM ONLY %s WHERE ctid >= '(%s,0)' AND ctid < '(%s,0)'%s) TO STDOUT (ENCODING 'SQL_ASCII')"
            .formatted(
                Quote.names(locked.columns().values()),
                locked.name(),
                first,
                end,
                filter.map(condition -> " AND (" + condition + ")").orElse(""));
    CopyOut copy = connection.unwrap(PGConnection.class).getCopyAPI().copyOut(command);
    ByteArrayOutputStream buffer = new ByteArrayOutputStream(BUFFER_BYTES);
    for (byte[] row = copy.readFromCopy(); row != null; row = copy.readFromCopy()) {
      if (buffer.size() > 0 && buffer.size() + row.length > BUFFER_BYTES) {
        out.addLines(layout, decode(buffer.toByteArray(), encoding, layout));
        buffer.reset();
      }
      if (row.length > BUFFER_BYTES) {
        RowLimit.check(layout, row.length);
        out.addLines(layout, decode(row, encoding, layout));
      } else {
        buffer.writeBytes(row);
      }
    }
    out.addLines(layout, decode(buffer.toByteArray(), encoding, layout));
    return copy.getHandledRowCount();
  }

  private String decode(byte[] bytes, ServerEncoding encoding, Layout layout) {
    try {
      String lines = encoding.decodeExactly(bytes);
      describer.observe(layout, lines);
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
    // The buffered changes find their rows by the key, or else by every column.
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
