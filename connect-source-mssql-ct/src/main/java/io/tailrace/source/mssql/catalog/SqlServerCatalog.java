package io.tailrace.source.mssql.catalog;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.tailrace.core.selection.Selection;
import io.tailrace.core.selection.SourceRelation;
import io.tailrace.source.mssql.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;

/**
 * The user tables at one look, read by the same two queries however many there are.
 *
 * @param selected the selected tables, by id
 * @param existing the ids of all tables, selected or not
 * @param minValid for each table that can be followed, the oldest version to ask for changes from
 */
public record SqlServerCatalog(
    Map<String, SqlServerTable> selected, Set<String> existing, Map<String, Long> minValid) {

  /**
   * Type ids from 256 on are alias types and CLR types. Before SQL Server 2022, UNMASK is granted
   * only on a database, and asking for it on a column gives NULL.
   */
  private static final String COLUMNS =
      """
      SELECT t.object_id, c.is_hidden, c.column_id, c.name,
        TYPE_NAME(CASE WHEN c.user_type_id < 256 THEN c.user_type_id ELSE c.system_type_id END),
        c.max_length, c.precision, c.scale, c.collation_name, c.is_nullable,
        k.key_ordinal, k.is_descending_key,
        CASE WHEN c.is_masked = 0 THEN 1 ELSE COALESCE(
          HAS_PERMS_BY_NAME(
            QUOTENAME(s.name) + '.' + QUOTENAME(t.name), 'OBJECT', 'UNMASK', c.name, 'COLUMN'),
          HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'UNMASK')) END,
        c.encryption_type, c.is_computed, c.generated_always_type
      FROM sys.change_tracking_tables AS h
      JOIN sys.tables AS t ON t.object_id = h.object_id
      JOIN sys.schemas AS s ON s.schema_id = t.schema_id
      JOIN sys.columns AS c ON c.object_id = t.object_id
      JOIN sys.indexes AS i ON i.object_id = t.object_id AND i.is_primary_key = 1
      LEFT JOIN sys.index_columns AS k
        ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.column_id = c.column_id
      WHERE t.object_id >= ? AND t.object_id <= ?
      ORDER BY c.column_id""";

  private static final String TABLES =
      """
      SELECT DISTINCT t.object_id, s.name, t.name, h.begin_version, p.predicate_type,
        CHANGE_TRACKING_MIN_VALID_VERSION(t.object_id)
      FROM sys.tables AS t
      JOIN sys.schemas AS s ON s.schema_id = t.schema_id
      LEFT JOIN sys.change_tracking_tables AS h ON h.object_id = t.object_id
      LEFT JOIN sys.security_predicates AS p
        ON p.target_object_id = t.object_id AND p.predicate_type = 0
      WHERE t.is_ms_shipped = 0 AND t.object_id >= ? AND t.object_id <= ?""";

  /** The {@code generated_always_type} of a period's start and end. */
  private static final Set<Integer> PERIOD = Set.of(1, 2);

  /** A table before the selection is applied. Only a tracked one has its columns. */
  private record Found(SqlServerTable table, OptionalLong oldest) {
    SourceRelation relation() {
      return SourceRelation.table(
          table.id(),
          table.schema(),
          table.name(),
          table.columns().stream().collect(toMap(SqlServerColumn::id, SqlServerColumn::name)));
    }
  }

  public static SqlServerCatalog read(Session session, Selection selection) throws SQLException {
    List<Found> tables = tables(session, List.of(Integer.MIN_VALUE, Integer.MAX_VALUE));
    selection.matches().observeAll(tables.stream().map(Found::relation).toList());
    return of(tables, selection);
  }

  /** A catalog that holds at most this table. */
  public static SqlServerCatalog reread(Session session, Selection selection, SqlServerTable table)
      throws SQLException {
    List<Found> tables = tables(session, List.of(table.objectId(), table.objectId()));
    selection.matches().observe(tables.stream().map(Found::relation).toList());
    return of(tables, selection);
  }

  /** Columns come first: a table that is dropped between the queries is then simply gone. */
  private static List<Found> tables(Session session, List<Object> idRange) throws SQLException {
    Map<Integer, List<SqlServerColumn>> columns = columns(session, idRange);
    return session.list(
        TABLES,
        idRange,
        row -> {
          int id = row.getInt(1);
          String schema = row.getString(2);
          String name = row.getString(3);
          OptionalLong begin = columns.containsKey(id) ? version(row, 4) : OptionalLong.empty();
          List<SqlServerColumn> own = columns.getOrDefault(id, List.of());
          return new Found(
              new SqlServerTable(id, schema, name, begin, row.getObject(5) != null, own),
              version(row, 6));
        });
  }

  private static SqlServerCatalog of(List<Found> tables, Selection selection) {
    SqlServerCatalog catalog =
        new SqlServerCatalog(new TreeMap<>(), new HashSet<>(), new HashMap<>());
    tables.forEach(found -> catalog.add(found.table(), found.oldest(), selection));
    return catalog;
  }

  /** By object id. Hidden ones are the server's own, but for a period's. */
  private static Map<Integer, List<SqlServerColumn>> columns(Session session, List<Object> idRange)
      throws SQLException {
    record Listed(int table, SqlServerColumn column, boolean computed, boolean internal) {}
    List<Listed> found =
        session.list(
            COLUMNS,
            idRange,
            row -> {
              int table = row.getInt(1);
              boolean hidden = row.getBoolean(2);
              return new Listed(
                  table,
                  column(row),
                  row.getBoolean(15),
                  hidden && !PERIOD.contains(row.getInt(16)));
            });
    Set<Integer> withMasks =
        found.stream().filter(each -> each.column().masked()).map(Listed::table).collect(toSet());
    Map<Integer, List<SqlServerColumn>> columns = new HashMap<>();
    for (Listed each : found) {
      if (!each.internal() || each.column().isKey()) {
        boolean tainted = each.computed() && withMasks.contains(each.table());
        columns
            .computeIfAbsent(each.table(), id -> new ArrayList<>())
            .add(tainted ? each.column().withMask() : each.column());
      }
    }
    return columns;
  }

  private static SqlServerColumn column(ResultSet row) throws SQLException {
    return new SqlServerColumn(
        row.getInt(3),
        row.getString(4),
        Objects.toString(row.getString(5), "CLR"),
        row.getInt(6),
        row.getInt(7),
        row.getInt(8),
        Objects.toString(row.getString(9), ""),
        row.getBoolean(10),
        row.getInt(11),
        row.getBoolean(12),
        !row.getBoolean(13),
        row.getObject(14) != null);
  }

  private void add(SqlServerTable whole, OptionalLong oldest, Selection selection) {
    String id = whole.id();
    existing.add(id);
    if (!selection.hasTable(id, whole.schema(), whole.name())) {
      return;
    }
    List<SqlServerColumn> kept =
        whole.columns().stream()
            .filter(
                column ->
                    column.isKey()
                        || selection.hasColumn(
                            id, whole.schema(), whole.name(), column.id(), column.name()))
            .toList();
    selected.put(
        id,
        new SqlServerTable(
            whole.objectId(),
            whole.schema(),
            whole.name(),
            whole.beginVersion(),
            whole.filtered(),
            kept));
    if (whole.beginVersion().isPresent()) {
      oldest.ifPresent(version -> minValid.put(id, version));
    }
  }

  static OptionalLong version(ResultSet row, int column) throws SQLException {
    long version = row.getLong(column);
    return row.wasNull() ? OptionalLong.empty() : OptionalLong.of(version);
  }

  /** Whether the table is tracked, and the login may see its history. */
  public boolean canFollow(SqlServerTable table) {
    return minValid.containsKey(table.id());
  }

  /** Whether the table is still exactly as described, with all its changes after a version. */
  public boolean confirms(SqlServerTable table, long version) {
    Long oldest = minValid.get(table.id());
    return table.equals(selected.get(table.id())) && oldest != null && oldest <= version;
  }
}
