package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.planner.InlinedFunctions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A table as it is now, locked until the transaction ends. The functions used here read today's
 * catalog, whatever the transaction's snapshot.
 *
 * @param name quoted and qualified
 * @param columns today's names of the captured columns that are left, by id, in order
 */
record LockedTable(String name, Map<Integer, String> columns) {
  /** Somebody else holds the table, or has just moved it. Nothing is wrong with the snapshot. */
  static final String BUSY = "55P03";

  private static final String NAME =
      "SELECT oid::regclass::text FROM pg_class WHERE oid = ?::oid AND pg_relation_filenode(oid) IS NOT NULL";

  private static final String CHECK =
      """
      SELECT c.oid::regclass::text, c.relfilenode = pg_relation_filenode(c.oid), a.attnum,
             CASE WHEN has_column_privilege(c.oid, a.attnum, 'SELECT') IS NOT NULL THEN
               (pg_identify_object_as_address(c.tableoid, c.oid, a.attnum)).object_names[3] END
        FROM pg_class c LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (?::int2[])
       WHERE c.oid = ?::oid
      """;

  static LockedTable lock(Connection connection, Table table) throws SQLException {
    String name =
        Queries.texts(connection, NAME, table.id()).stream()
            .findAny()
            .orElseThrow(
                () -> new SnapshotAbortedException(TableScan.CHANGED + ": the table is gone"));
    try {
      // Unlike LOCK TABLE, this needs no more rights than the scan itself.
      InlinedFunctions.plan(connection, name, true);
    } catch (SQLException e) {
      throw SqlStates.is(e, "42P01", "3F000") ? moved(table) : e;
    }
    int[] ids = table.columns().stream().mapToInt(Table.Column::id).toArray();
    Map<Integer, String> columns = new TreeMap<>();
    for (Found found : Queries.list(connection, CHECK, Found::read, ids, table.id())) {
      if (!found.table.equals(name)) {
        throw moved(table);
      }
      if (!found.sameFile) {
        // To an older snapshot, a rewritten or truncated table looks empty.
        throw new SnapshotAbortedException(
            TableScan.CHANGED + ": the table was rewritten or truncated");
      }
      if (found.column != null) {
        columns.put(found.columnId, found.column);
      }
    }
    return new LockedTable(name, columns);
  }

  private record Found(String table, boolean sameFile, int columnId, @Nullable String column) {
    static Found read(ResultSet row) throws SQLException {
      return new Found(row.getString(1), row.getBoolean(2), row.getInt(3), row.getString(4));
    }
  }

  private static SQLException moved(Table table) {
    return new SQLException(
        "The table " + table.label() + " was moved as it was being locked", BUSY);
  }
}
