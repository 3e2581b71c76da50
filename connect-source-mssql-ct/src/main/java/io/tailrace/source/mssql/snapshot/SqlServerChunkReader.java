package io.tailrace.source.mssql.snapshot;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.keyset.KeysetSnapshot;
import io.tailrace.core.source.keyset.KeysetSnapshot.KeyRange;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.CheckedRead;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableQueries;
import io.tailrace.source.mssql.row.UnreadableTableException;
import io.tailrace.source.mssql.schema.SqlServerBrokenTables;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Reads one table's chunks as its rows are now, and sizes each after the one before. */
public record SqlServerChunkReader(
    Pool<Session> sessions,
    SqlServerSettings settings,
    SqlServerBrokenTables broken,
    MappedTable mapped)
    implements KeysetSnapshot.ChunkReader {
  public static final int FIRST_LIMIT = 1000;
  private static final int HIGHEST_LIMIT = 50_000;
  private static final long CHUNK_CHARS = 2 << 20;

  /** What one chunk has held so far. */
  private static final class Tally {
    private @Nullable Row last;
    private int rows;
    private long chars;

    /** The limit is a guess from the last chunk, so rows that turn out wider end this one early. */
    boolean isFull() {
      return chars >= 2 * CHUNK_CHARS;
    }
  }

  @Override
  public Table table() {
    return mapped.description();
  }

  @Override
  public @Nullable KeyRange read(KeyRange range, Snapshot.Rows out) throws SQLException {
    // Only the definition is checked. The stream answers for changes that expire meanwhile.
    CheckedRead checked =
        new CheckedRead(
            sessions.use(DatabaseState::read).snapshotIsolation(),
            session ->
                SqlServerCatalog.isUnchanged(session, settings.selection(), mapped.source()));
    Tally tally;
    try {
      tally =
          sessions
              .use(session -> checked.run(session, same -> readRows(same, range, out)))
              .orElseThrow(
                  () -> new SnapshotAbortedException("source schema changed during the snapshot"));
    } catch (UnreadableTableException e) {
      throw new BrokenTableException(broken.add(mapped.source(), e));
    }
    if (tally.last == null || (tally.rows < range.limit() && !tally.isFull())) {
      return null;
    }
    int limit = (int) Math.min(HIGHEST_LIMIT, CHUNK_CHARS * tally.rows / tally.chars + 1);
    return new KeyRange(mapped.sourceKeyOf(tally.last), limit, range.asOf());
  }

  private Tally readRows(Session session, KeyRange range, Snapshot.Rows out) throws SQLException {
    Tally tally = new Tally();
    TableQueries.run(
        session,
        mapped.source(),
        TableQueries.chunk(mapped, range.limit(), !range.after().isEmpty()),
        TableQueries.after(mapped, range.after()),
        result -> {
          Row row = MappedTable.read(mapped.fields(), result, 1);
          out.add(mapped.layout(), row);
          tally.last = row;
          tally.rows++;
          tally.chars += row.text().length() + 1;
          return !tally.isFull();
        });
    CatalogVisibility.requireFiltersShown(session, settings);
    return tally;
  }
}
