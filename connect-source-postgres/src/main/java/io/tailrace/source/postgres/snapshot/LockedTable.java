package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.planner.InlinedFunctions;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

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
      "SELECT oid::regclass::text, pg_relation_filenode(oid) IS NULL FROM pg_class WHERE oid = ?::oid";

  private static final String CHECK =
      """
      SELECT c.oid::regclass::text, c.relfilenode = pg_relation_filenode(c.oid), a.attnum,
             CASE WHEN has_column_privilege(c.oid, a.attnum, 'SELECT') IS NOT NULL THEN
               (pg_identify_object_as_address(c.tableoid, c.oid, a.attnum)).object_names[3] END
        FROM pg_class c LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY (?::int2[])
       WHERE c.oid = ?::oid
      """;

  static LockedTable lock(Connection connection, Table table) throws SQLException {
    String name = nameOf(connection, table);
    try {
      // Unlike LOCK TABLE, this needs no more rights than the copy itself.
      InlinedFunctions.plan(connection, name, true);
    } catch (SQLException e) {
      throw SqlStates.is(e, "42P01", "3F000") ? moved(table) : e;
    }
    Map<Integer, String> now = new HashMap<>();
    try (PreparedStatement query = connection.prepareStatement(CHECK)) {
      query.setObject(1, table.columns().stream().mapToInt(Table.Column::id).toArray());
      query.setString(2, table.id());
      for (ResultSet rows = query.executeQuery(); rows.next(); ) {
        if (!rows.getString(1).equals(name)) {
          throw moved(table);
        }
        if (!rows.getBoolean(2)) {
          // To an older snapshot, a rewritten or truncated table looks empty.
          throw new SnapshotAbortedException(
              TableScan.CHANGED + ": the table was rewritten or truncated");
        }
        String column = rows.getString(4);
        if (column != null) {
          now.put(rows.getInt(3), column);
        }
      }
    }
    Map<Integer, String> columns = new LinkedHashMap<>();
    for (Table.Column column : table.columns()) {
      String today = now.get(column.id());
      if (today != null) {
        columns.put(column.id(), today);
      }
    }
    return new LockedTable(name, columns);
  }

  private static String nameOf(Connection connection, Table table) throws SQLException {
    try (PreparedStatement query = connection.prepareStatement(NAME)) {
      query.setString(1, table.id());
      ResultSet found = query.executeQuery();
      if (!found.next() || found.getBoolean(2)) {
        throw new SnapshotAbortedException(TableScan.CHANGED + ": the table is gone");
      }
      return found.getString(1);
    }
  }

  private static SQLException moved(Table table) {
    return new SQLException(
        "The table " + table.label() + " was moved as it was being locked", BUSY);
  }
}
