package io.tailrace.source.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.source.api.RereadRequest;
import io.tailrace.core.source.api.Rows;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the rows of one table again, by their keys.
 *
 * @param dependencies what the text of its values depended on when it was described
 */
record KeyLookup(
    TableAccess reader, Selection selection, TextDependencies dependencies, RowBudget budget) {
  private static final Logger LOG = LoggerFactory.getLogger(KeyLookup.class);
  private static final int MOST_KEYS = 2000;

  /**
   * For each column of the replica identity, the operator by which its index finds a value. An
   * extension's is not on the search path. The type is below any domain, whose checks a stored
   * value need not pass.
   */
  private static final String KEY =
      """
      SELECT a.attnum, format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname), (
          WITH RECURSIVE below (type, base) AS (
            SELECT oid, typbasetype FROM pg_type WHERE oid = a.atttypid
            UNION ALL SELECT oid, typbasetype FROM below JOIN pg_type ON oid = base)
          SELECT format_type(type, -1) FROM below WHERE base = 0)
        FROM pg_class c
        JOIN pg_index i ON indrelid = c.oid AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END
        CROSS JOIN generate_series(0, indnkeyatts - 1) place
        JOIN pg_attribute a ON attrelid = c.oid AND attnum = indkey[place]
        JOIN pg_opclass k ON k.oid = indclass[place]
        JOIN pg_amop ON amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype AND amopstrategy = 3
        JOIN pg_operator o ON o.oid = amopopr
       WHERE c.oid = ?::oid
      """;

  private record KeyPart(String equals, String type) {}

  /** It waits for a lock as long as that takes: a failure would cost the stream its connection. */
  RereadRequest.Result read(RereadRequest request, Rows out) throws SQLException {
    while (true) {
      try {
        TableAccess.Outcome<Integer> outcome =
            budget.fit(
                out,
                limit ->
                    reader.read(
                        request.table(),
                        null,
                        dependencies,
                        (locked, rows) -> read(locked, rows, request, limit, out)));
        return new RereadRequest.Result(outcome.result(), outcome.head());
      } catch (SQLException e) {
        if (!SqlStates.is(e, LockedTable.BUSY)) {
          throw e;
        }
        out.clear();
        LOG.warn(
            "All changes wait for a lock on {}, which is being copied", request.table().label());
      }
    }
  }

  /** Returns how many keys it has looked up. */
  private int read(LockedTable locked, RowCopier rows, RereadRequest request, long limit, Rows out)
      throws SQLException {
    Layout layout = request.layout();
    List<Table.Column> columns = columns(request.table(), layout.names());
    locked.requireTypes(columns);
    requireSelected(locked, request.table(), columns);
    List<String> values =
        columns.stream()
            .map(it -> locked.columns().containsKey(it.id()) ? locked.quoted(it.id()) : "NULL")
            .toList();
    int count = (int) Math.min(limit, Math.min(MOST_KEYS, request.keys().size()));
    String condition =
        hasKey(
            rows.connection(),
            locked,
            request.table(),
            columns(request.table(), layout.key()),
            request.keys().subList(0, count));
    long bytes;
    try {
      bytes = rows.copy(locked, values, condition, layout, request.size(), out);
    } catch (SQLException e) {
      if (SqlStates.is(e, "42P01", "42704", "42883", "3F000")
          && rows.describer().mayName(layout.table())) {
        throw LockedTable.changed("an object that one of its keys names has lost that name");
      }
      if (SqlStates.is(e, "22P02")) {
        // The stream has written the key, so only its type can have come to refuse it.
        throw LockedTable.typeAltered();
      }
      throw e;
    }
    if (count == limit) {
      budget.reached(limit, bytes, request.size());
    }
    return count;
  }

  /**
   * Unlike a chunk's, these rows enter the log before the stream has come to them. So it cannot
   * have judged the names that their table and columns have been given meanwhile.
   */
  private void requireSelected(LockedTable locked, Table table, List<Table.Column> columns) {
    boolean moved = !locked.schema().equals(table.schema()) || !locked.table().equals(table.name());
    if (moved && selection.excludes(locked.schema(), locked.table())) {
      throw LockedTable.changed("the table has been given a name that is excluded");
    }
    for (Table.Column column : columns) {
      LockedTable.Column now = locked.columns().get(column.id());
      if (now != null
          && (moved || !now.name().equals(column.name()))
          && !selection.hasColumn(locked.schema(), locked.table(), now.name())) {
        throw LockedTable.changed("a column has been given a name that is excluded");
      }
    }
  }

  private static List<Table.Column> columns(Table table, List<String> names) {
    Map<String, Table.Column> byName =
        table.columns().stream().collect(Collectors.toMap(Table.Column::name, column -> column));
    if (!byName.keySet().containsAll(names)) {
      throw LockedTable.changed("its changes have columns that its description lacks");
    }
    return names.stream().map(name -> requireNonNull(byName.get(name))).toList();
  }

  private static String hasKey(
      Connection connection,
      LockedTable locked,
      Table table,
      List<Table.Column> key,
      List<Row> keys)
      throws SQLException {
    Map<Integer, KeyPart> parts =
        Queries.list(
                connection,
                KEY,
                row -> Map.entry(row.getInt(1), new KeyPart(row.getString(2), row.getString(3))),
                table.id())
            .stream()
            .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (one, same) -> one));
    if (!parts.keySet().equals(key.stream().map(Table.Column::id).collect(Collectors.toSet()))) {
      throw LockedTable.keyAltered();
    }
    StringJoiner matches = new StringJoiner(" AND ");
    List<String> types = new ArrayList<>();
    for (Table.Column column : key) {
      KeyPart part = requireNonNull(parts.get(column.id()));
      types.add(part.type);
      matches.add(
          "t.%s::%s %s k.column%s"
              .formatted(locked.quoted(column.id()), part.type, part.equals, types.size()));
    }
    return "EXISTS (SELECT FROM (VALUES %s) k WHERE %s)"
        .formatted(
            keys.stream().map(row -> constants(row, types)).collect(Collectors.joining(", ")),
            matches);
  }

  private static String constants(Row key, List<String> types) {
    String[] fields = key.fields();
    return IntStream.range(0, fields.length)
        .mapToObj(i -> Quote.literal(Row.value(fields[i])) + "::" + types.get(i))
        .collect(Collectors.joining(", ", "(", ")"));
  }
}
