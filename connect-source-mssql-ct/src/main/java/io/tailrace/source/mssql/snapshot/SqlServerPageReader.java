package io.tailrace.source.mssql.snapshot;

import static java.util.stream.Collectors.joining;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Row;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.keyset.Page;
import io.tailrace.core.source.keyset.PageReader;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.CheckedRead;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableQueries;
import io.tailrace.source.mssql.row.UnreadableTableException;
import io.tailrace.source.mssql.schema.SqlServerSchemaCache;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * Reads one table's pages as its rows are now. A page's key ends with the directions of the key's
 * columns, which a table's fingerprint lacks.
 *
 * @param resumed whether the target may already have some of the rows that it reads
 */
public record SqlServerPageReader(
    Pool<Session> sessions,
    SqlServerSettings settings,
    SqlServerSchemaCache cache,
    String table,
    boolean resumed)
    implements PageReader {

  private static final String ESTIMATE =
      "SELECT p.rows FROM sys.partitions AS p WHERE p.object_id = ? AND p.index_id <= 1";

  private static final String VOLATILE_COLUMNS =
      """
      SELECT c.name FROM sys.columns AS c WHERE c.object_id = ? AND c.is_computed = 1
        AND COALESCE(COLUMNPROPERTY(c.object_id, c.name, 'IsDeterministic'), 0) = 0""";

  @Override
  public List<String> read(List<String> after, Chunk.Request request, Page page)
      throws SQLException {
    MappedTable mapped = cache.followed().get(table);
    if (mapped == null || !mapped.layout().equals(request.table().layout())) {
      throw PageReader.awaitsStream(request);
    }
    DatabaseState database = sessions.use(DatabaseState::read);
    if (database.requireVersion() < request.position().major()) {
      throw PageReader.awaitsStream(request);
    }
    if (resumed) {
      requireResumable(mapped.source(), after);
    }
    List<String> key = after.isEmpty() ? after : after.subList(0, after.size() - 1);
    // Only the definition is checked. The stream answers for changes that expire meanwhile.
    CheckedRead checked =
        new CheckedRead(
            database.snapshotIsolation(),
            session ->
                SqlServerCatalog.isUnchanged(session, settings.selection(), mapped.source()));
    try {
      return sessions
          .use(session -> checked.run(session, same -> readRows(same, mapped, key, page)))
          .orElseThrow(() -> PageReader.awaitsStream(request));
    } catch (UnreadableTableException e) {
      throw new BrokenTableException(cache.broken().add(mapped.source(), e));
    }
  }

  @Override
  public OptionalLong estimateRows() throws SQLException {
    MappedTable mapped = cache.followed().get(table);
    if (mapped == null) {
      return OptionalLong.empty();
    }
    int id = mapped.source().objectId();
    List<Long> partitions =
        sessions.use(session -> session.list(ESTIMATE, row -> row.getLong(1), id));
    return partitions.stream().mapToLong(Long::longValue).reduce(Long::sum);
  }

  /** The sink accepts a row twice only if both are the same, or a change explains why not. */
  private void requireResumable(SqlServerTable source, List<String> after) throws SQLException {
    if (!after.isEmpty() && !after.get(after.size() - 1).equals(directions(source))) {
      throw new SnapshotAbortedException("the order of its primary key changed");
    }
    if (settings.shared().outputFormat() != SourceConfig.OutputFormat.LOG) {
      return;
    }
    List<String> names =
        sessions.use(
            session -> session.list(VOLATILE_COLUMNS, row -> row.getString(1), source.objectId()));
    for (SqlServerColumn column : source.columns()) {
      if (names.contains(column.name())) {
        throw new SnapshotAbortedException(
            "its copy was interrupted, and its computed column %s is not deterministic"
                .formatted(column.name()));
      }
    }
  }

  private List<String> readRows(Session session, MappedTable mapped, List<String> key, Page page)
      throws SQLException {
    List<String> last = new ArrayList<>();
    TableQueries.run(
        session,
        mapped.source(),
        TableQueries.chunk(mapped, page.limit(), !key.isEmpty()),
        TableQueries.after(mapped, key),
        result -> {
          Row row = MappedTable.read(mapped.fields(), result, 1);
          page.add(mapped.layout(), row);
          if (page.isFull()) {
            last.addAll(mapped.sourceKeyOf(row));
            last.add(directions(mapped.source()));
          }
          return !page.isFull();
        });
    CatalogVisibility.requireFiltersShown(session, settings);
    return last;
  }

  private static String directions(SqlServerTable source) {
    return source.key().stream().map(it -> it.descending() ? "DESC" : "ASC").collect(joining(" "));
  }
}
