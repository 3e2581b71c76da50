package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Json;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Rows;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads one table in ranges of pages: all under one exported snapshot, or each under its own. A row
 * keeps its place until it is changed, or until the table gets another file.
 *
 * @param view null unless the scan is exact
 * @param dependencies as of the table's description
 */
record TableScan(
    TableAccess reader,
    @Nullable ExportedView view,
    TextDependencies dependencies,
    RowBudget budget) {

  /** A tid is its page times this, plus its item. */
  private static final long PAGE = 1 << 16;

  /** In place of a file or an end that the first read is to find. */
  private static final long UNKNOWN = -1;

  private static final String RANGE = "ctid >= '%s' AND ctid < '%s'";

  /** It fetches no value, so it is quick however wide the rows are. */
  private static final String NTH_ROW =
      "SELECT ctid FROM ONLY %s WHERE %s ORDER BY ctid OFFSET %s LIMIT 1";

  /**
   * What is still to be read. Offsets store it.
   *
   * @param from a tid
   * @param end the first tid beyond the table, as it was when the scan began
   */
  record Cursor(long file, long from, long end, TextDependencies dependencies) {}

  /** The chunk at the table's beginning. */
  Chunk first() {
    return new Range(this, new Cursor(UNKNOWN, 0, UNKNOWN, dependencies), UNKNOWN, 0, false);
  }

  /** The chunk at a cursor; an earlier task may have streamed changes that are not visible yet. */
  Chunk resume(Cursor cursor, boolean awaitsWriters) {
    return new Range(this, cursor, UNKNOWN, 0, awaitsWriters);
  }

  /**
   * The tids from a cursor up to another.
   *
   * @param to unknown until the scan's first read has seen the table's size
   * @param step the length of the ranges that follow up to the end; 0 if none does
   */
  private record Range(TableScan scan, Cursor at, long to, long step, boolean awaitsWriters)
      implements Chunk {
    @Override
    public String cursor() {
      return Json.write(at);
    }

    @Override
    public Optional<Chunk> next() {
      return step == 0 || to >= at.end
          ? Optional.empty()
          : Optional.of(part(to, Math.min(at.end, to + step), step));
    }

    private Range part(long from, long until, long following) {
      return new Range(
          scan, new Cursor(at.file, from, at.end, at.dependencies), until, following, false);
    }

    @Override
    public Result read(Request request, Rows out) throws SQLException {
      if (awaitsWriters) {
        scan.reader.awaitWriters(request.table());
      }
      try {
        TableAccess.Outcome<Result> outcome =
            scan.budget.fit(
                out,
                limit ->
                    scan.reader.read(
                        request.table(),
                        scan.view,
                        at.dependencies,
                        (locked, rows) -> read(locked, rows, request, limit, out)));
        return new Result(outcome.result().rest(), outcome.head(), outcome.result().fraction());
      } catch (SQLException e) {
        if (!SqlStates.is(e, LockedTable.BUSY)) {
          throw e;
        }
        // Nothing has failed, however long the lock is held. Other tables have their turn first.
        out.clear();
        return new Result(part(at.from, to, 0), null, null);
      }
    }

    private Result read(LockedTable locked, RowCopier rows, Request request, long limit, Rows out)
        throws SQLException {
      if (at.file != UNKNOWN && at.file != locked.file()) {
        throw LockedTable.rewritten();
      }
      Range range = to == UNKNOWN ? measured(locked, request.size()) : this;
      long cut = range.cut(locked, rows.connection(), limit);
      long bytes = scan.copy(locked, rows, request, between(at.from, cut), out);
      Chunk rest = null;
      if (cut < range.to) {
        scan.budget.reached(limit, bytes, request.size());
        rest = range.part(cut, range.to, to == UNKNOWN ? range.step : 0);
      } else if (to == UNKNOWN) {
        rest = range.next().orElse(null);
      }
      return new Result(rest, null, cut >= range.at.end ? 1 : (double) cut / range.at.end);
    }

    /** A row that lies beyond the size that is read here has been written since the scan began. */
    private Range measured(LockedTable locked, long size) {
      long end = at.end == UNKNOWN ? locked.pages() * PAGE : at.end;
      long length =
          PAGE * (1 + (long) ((double) locked.pages() * size / Math.max(size, locked.bytes())));
      return new Range(
          scan,
          new Cursor(locked.file(), at.from, end, at.dependencies),
          Math.min(end, at.from + length),
          length,
          false);
    }

    /** Where a read of at most some rows must stop. */
    private long cut(LockedTable locked, Connection connection, long limit) throws SQLException {
      if (limit == RowBudget.UNLIMITED) {
        return to;
      }
      String query = NTH_ROW.formatted(locked.name(), between(at.from, to), limit);
      return Queries.texts(connection, query).stream().map(TableScan::tid).findAny().orElse(to);
    }
  }

  private long copy(
      LockedTable locked, RowCopier rows, Chunk.Request request, String condition, Rows out)
      throws SQLException {
    Table table = request.table();
    if (view == null) {
      locked.requireTypes(table.columns());
    }
    List<Table.Column> left =
        table.columns().stream().filter(it -> locked.columns().containsKey(it.id())).toList();
    Layout layout =
        Table.plain(table.id(), table.schema(), table.name(), left, key(table, locked), "")
            .layout();
    // The table's changes find their rows by the key, or else by every column.
    if (left.size() < table.columns().size()
        && (table.key().isEmpty()
            || !layout.names().containsAll(table.key())
            || !layout.names().containsAll(layout.key()))) {
      throw LockedTable.changed("a column that identifies its rows was dropped");
    }
    List<String> values = left.stream().map(column -> locked.quoted(column.id())).toList();
    return rows.copy(locked, values, condition, layout, request.size(), out);
  }

  /** The stream's rows go by the replica identity, and a row must have one key in both. */
  private static List<String> key(Table table, LockedTable locked) {
    return locked.identityIndex().isEmpty()
        ? table.key()
        : table.columns().stream()
            .filter(column -> locked.identityIndex().contains(column.id()))
            .map(Table.Column::name)
            .toList();
  }

  private static String between(long from, long to) {
    return RANGE.formatted(text(from), text(to));
  }

  private static String text(long tid) {
    return "(" + tid / PAGE + "," + tid % PAGE + ")";
  }

  private static long tid(String text) {
    int comma = text.indexOf(',');
    return Long.parseLong(text, 1, comma, 10) * PAGE
        + Long.parseLong(text, comma + 1, text.length() - 1, 10);
  }
}
