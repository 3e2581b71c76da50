package io.tailrace.source.mssql.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.check.CheckedRead;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableQueries;
import io.tailrace.source.mssql.row.UnreadableTableException;
import io.tailrace.source.mssql.schema.SqlServerBrokenTables;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Copies tables in pages along their keys. The version is read before the first page; later pages
 * may hold newer rows, which the changes since that version then only repeat.
 */
public final class SqlServerChunkReader implements Snapshot {
  private static final int PAGE_CHARS = 2 << 20;
  private static final int FIRST_PAGE_ROWS = 1000;
  private static final int MOST_PAGE_ROWS = 50_000;

  private final Pool<Session> sessions;
  private final SqlServerSettings settings;
  private final Map<String, MappedTable> tables;
  private final Position position;
  private final SqlServerBrokenTables broken;

  public SqlServerChunkReader(
      Pool<Session> sessions,
      SqlServerSettings settings,
      Map<String, MappedTable> tables,
      Position position,
      SqlServerBrokenTables broken) {
    this.broken = broken;
    this.sessions = sessions;
    this.settings = settings;
    this.tables = tables;
    this.position = position;
  }

  @Override
  public Position position() {
    return position;
  }

  @Override
  public List<Description> descriptions() {
    return tables.values().stream().<Description>map(MappedTable::description).toList();
  }

  @Override
  public List<Chunk> chunks(Table table) {
    return List.of(new Page(requireNonNull(tables.get(table.id())), List.of(), FIRST_PAGE_ROWS));
  }

  @Override
  public void close() {
    sessions.endIdle();
  }

  /** What one page has held so far. */
  private static final class Tally {
    private @Nullable Row last;
    private int rows;
    private long chars;
  }

  private final class Page implements Chunk {
    private final MappedTable table;
    private final List<Object> after;
    private final int limit;

    Page(MappedTable table, List<Object> after, int limit) {
      this.table = table;
      this.after = after;
      this.limit = limit;
    }

    @Override
    public @Nullable Chunk read(Rows out) throws SQLException {
      try {
        return readChecked(out);
      } catch (UnreadableTableException e) {
        throw new BrokenTableException(broken.add(table.source(), e));
      }
    }

    private @Nullable Chunk readChecked(Rows out) throws SQLException {
      boolean snapshots = sessions.use(DatabaseState::read).snapshots();
      CheckedRead checked = new CheckedRead(snapshots, this::isUnchanged);
      Tally tally =
          sessions
              .use(session -> checked.run(session, same -> readRows(same, out)))
              .orElseThrow(
                  () -> new SnapshotAbortedException("source schema changed during the snapshot"));
      if (tally.last == null || (tally.rows < limit && tally.chars < 2L * PAGE_CHARS)) {
        return null;
      }
      long fitting = (long) PAGE_CHARS * tally.rows / tally.chars;
      return new Page(
          table,
          TableQueries.after(table, tally.last),
          (int) Math.min(MOST_PAGE_ROWS, fitting + 1));
    }

    /** The limit is a guess from the last page, so rows that turn out wider end this one early. */
    private Tally readRows(Session session, Rows out) throws SQLException {
      Tally tally = new Tally();
      TableQueries.run(
          session,
          table.source(),
          TableQueries.page(table, limit, !after.isEmpty()),
          after,
          result -> {
            Row row = table.read(table.fields(), result, 1);
            out.add(table.layout(), row);
            tally.last = row;
            tally.rows++;
            tally.chars += row.text().length() + 1;
            return tally.chars < 2L * PAGE_CHARS;
          });
      CatalogVisibility.requireFiltersShown(session, settings);
      return tally;
    }

    /** The stream answers for the history, and may have read what has expired since. */
    private boolean isUnchanged(Session session) throws SQLException {
      return SqlServerCatalog.reread(session, settings.selection(), table.source())
          .confirms(table.source(), Long.MAX_VALUE);
    }
  }
}
