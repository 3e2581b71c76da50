package io.tailrace.sink.postgres.table;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the target's own catalog says about a table. It may be the user's, and differ from the
 * source's.
 *
 * @param name quoted and qualified
 * @param triggers it has triggers that fire in the replica role too
 * @param exclusive how many of its indexes can refuse a row because of another
 */
public record TableFacts(
    String name,
    boolean partitioned,
    boolean triggers,
    int exclusive,
    Map<String, Column> columns,
    List<Index> indexes) {

  /**
   * A column, with domains resolved: operators on enums do not accept a domain over one.
   *
   * @param type without a length, so that a long value is refused on assignment, not cut by a cast
   * @param sizedType with its length, precision or scale
   * @param equality the operator of the type's default index class, which may be an extension's
   * @param comparable that operator is known to exist
   * @param locked an identity column that UPDATE may not assign
   */
  public record Column(
      String name,
      String type,
      String sizedType,
      String equality,
      boolean comparable,
      boolean generated,
      boolean locked) {

    public String quoted() {
      return Quote.name(name);
    }

    /**
     * A text as a value of one of this column's types. The cast from text to regclass takes no oid.
     */
    public static String read(String text, String type) {
      return text + (type.equals("regclass") ? "::bpchar::" : "::") + type;
    }

    /** The condition that this column of {@code table} equals a value given as text. */
    public String equalTo(String table, String text) {
      return table + '.' + quoted() + "::" + type + ' ' + equality + ' ' + read(text, type);
    }
  }

  /** A valid B-tree over whole columns and all rows. Deferrable ones do not count as unique. */
  record Index(List<String> columns, boolean unique) {}

  private static final String TABLE =
      """
      SELECT c.oid, c.relkind = 'p',
        EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled IN ('A', 'R')),
        (SELECT count(*) FROM pg_index WHERE indrelid = c.oid AND (indisunique OR indisexclusion))
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE n.nspname = ?::name AND c.relname = ?::name AND c.relkind IN ('r', 'p')
      """;

  private static final String COLUMNS =
      """
      WITH RECURSIVE resolved(attnum, type, size) AS (
        SELECT attnum, atttypid, atttypmod FROM pg_attribute
        WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attnum, typbasetype, typtypmod FROM resolved JOIN pg_type t ON t.oid = type
        WHERE typtype = 'd')
      SELECT attname, format_type(type, -1), format_type(type, size),
        coalesce(operator, 'OPERATOR(pg_catalog.=)'),
        operator IS NOT NULL OR typtype = 'e' OR type = 'varchar'::regtype,
        attgenerated <> '', attidentity = 'a'
      FROM resolved JOIN pg_type t ON t.oid = type AND typtype <> 'd'
      JOIN pg_attribute a ON attrelid = ?::oid AND a.attnum = resolved.attnum
      LEFT JOIN LATERAL (
        SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS operator
        FROM pg_opclass JOIN pg_am m ON m.oid = opcmethod AND amname = 'btree'
        JOIN pg_amop ON amopfamily = opcfamily AND amopstrategy = 3
          AND amoplefttype = type AND amoprighttype = type
        JOIN pg_operator o ON o.oid = amopopr
        WHERE opcintype = type AND opcdefault LIMIT 1) equality ON true
      ORDER BY a.attnum
      """;

  private static final String INDEXES =
      """
      SELECT ARRAY(
          SELECT attname::text FROM generate_series(0, indnkeyatts - 1) n
          JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n] ORDER BY n),
        indisunique AND indimmediate
      FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
      WHERE indrelid = ?::oid AND indisvalid AND indpred IS NULL AND indexprs IS NULL
        AND amname = 'btree'
      """;

  /** Empty if the target has no such table. */
  public static Optional<TableFacts> read(Connection connection, TargetTable table)
      throws SQLException {
    record Found(long oid, boolean partitioned, boolean triggers, int exclusive) {}
    List<Found> found =
        Queries.list(
            connection,
            TABLE,
            row -> new Found(row.getLong(1), row.getBoolean(2), row.getBoolean(3), row.getInt(4)),
            table.schema(),
            table.name());
    if (found.isEmpty()) {
      return Optional.empty();
    }
    Found facts = found.get(0);
    Map<String, Column> columns = new LinkedHashMap<>();
    Queries.list(connection, COLUMNS, TableFacts::column, facts.oid(), facts.oid())
        .forEach(column -> columns.put(column.name(), column));
    return Optional.of(
        new TableFacts(
            Quote.name(table.schema(), table.name()),
            facts.partitioned(),
            facts.triggers(),
            facts.exclusive(),
            columns,
            Queries.list(connection, INDEXES, TableFacts::index, facts.oid())));
  }

  private static Column column(ResultSet row) throws SQLException {
    return new Column(
        row.getString(1),
        row.getString(2),
        row.getString(3),
        row.getString(4),
        row.getBoolean(5),
        row.getBoolean(6),
        row.getBoolean(7));
  }

  private static Index index(ResultSet row) throws SQLException {
    return new Index(List.of((String[]) row.getArray(1).getArray()), row.getBoolean(2));
  }

  /** The table without the tables that inherit from it, but with its partitions. */
  public String only() {
    return partitioned ? name : "ONLY " + name;
  }

  /** Whether no two rows can ever agree in these columns. */
  public boolean unique(List<String> key) {
    return indexes.stream().anyMatch(index -> index.unique() && key.containsAll(index.columns()));
  }

  /** Whether updates that keep this key can get in each other's way. */
  public boolean collides(List<String> key) {
    return exclusive > (unique(key) ? 1 : 0);
  }

  /** Whether an index leads straight to the rows with given values in these columns. */
  public boolean indexed(List<String> key) {
    return unique(key)
        || indexes.stream()
            .map(Index::columns)
            .anyMatch(
                all -> all.size() >= key.size() && key.containsAll(all.subList(0, key.size())));
  }
}
