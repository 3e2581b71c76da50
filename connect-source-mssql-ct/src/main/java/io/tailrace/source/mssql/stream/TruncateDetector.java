package io.tailrace.source.mssql.stream;

import io.tailrace.core.source.api.Feed;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableQueries;
import io.tailrace.source.mssql.row.UnreadableTableException;
import io.tailrace.source.mssql.schema.SqlServerSchemaCache;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Finds the one TRUNCATE that the catalog does not show. TRUNCATE sets a table's begin version to
 * the database's version, which changes nothing while those two are equal: from switching tracking
 * on until the next tracked commit. Rows that the table had then must therefore still be seen.
 */
final class TruncateDetector {
  private static final String POPULATED =
      "SELECT DISTINCT p.object_id FROM sys.partitions AS p WHERE p.rows > 0";

  /** Whether a table had rows at its begin version, where this run has seen it at that version. */
  private final Map<SqlServerTable, Boolean> hadRows = new HashMap<>();

  /**
   * Checks the tables whose history begins at the feed's position, before it moves to version.
   *
   * @return the tables that could not be checked
   */
  Map<SqlServerTable, UnreadableTableException> check(
      Session session, SqlServerSchemaCache cache, long version, Feed feed) throws SQLException {
    Map<SqlServerTable, UnreadableTableException> failures = new HashMap<>();
    long position = feed.position().major();
    hadRows.keySet().removeIf(table -> table.beginVersion().orElseThrow() < position);
    Set<Integer> populated = null;
    for (MappedTable table : cache.followed().values()) {
      SqlServerTable source = table.source();
      long begin = source.beginVersion().orElseThrow();
      Boolean had = hadRows.get(source);
      if (begin < position || Boolean.FALSE.equals(had)) {
        continue;
      }
      try {
        if (begin < version) {
          // With no older row left, the window holds the whole table, and a snapshot costs no more.
          if (begin == position && !hasUnchangedRow(session, source)) {
            feed.invalidate(table.description(), "none of its earlier rows is left unchanged");
          }
        } else if (begin == version) {
          if (populated == null) {
            populated = Set.copyOf(session.list(POPULATED, row -> row.getInt(1)));
          }
          boolean has = populated.contains(source.objectId()) || hasUnchangedRow(session, source);
          if (!has && had != null) {
            feed.invalidate(table.description(), cache.permitLoss(table, "it was truncated", feed));
          } else if (!has && feed.streamingTables().contains(table.id())) {
            feed.invalidate(table.description(), "it is empty, and may have been truncated");
          }
          hadRows.put(source, has);
        }
      } catch (UnreadableTableException e) {
        failures.put(source, e);
      }
    }
    return failures;
  }

  private static boolean hasUnchangedRow(Session session, SqlServerTable table)
      throws SQLException {
    List<Object> begin = List.of(table.beginVersion().orElseThrow());
    AtomicBoolean found = new AtomicBoolean();
    TableQueries.run(
        session, table, TableQueries.unchangedRow(table), begin, row -> !found.getAndSet(true));
    return found.get();
  }
}
