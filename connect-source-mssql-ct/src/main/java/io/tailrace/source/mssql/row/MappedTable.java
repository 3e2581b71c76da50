package io.tailrace.source.mssql.row;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A tracked table, and the table that mirrors it.
 *
 * @param key the fields that identify a row in the target
 */
public record MappedTable(
    SqlServerTable source,
    List<MappedColumn> fields,
    List<MappedColumn> key,
    Table description,
    Layout layout) {

  private static final char SEPARATOR = ':';

  /**
   * The table must have no {@link TableDefects}.
   *
   * @param id its id in the log, which is usually its object id
   */
  public static MappedTable of(String id, SqlServerTable table, SqlServerSettings settings) {
    TypeMapping mapping = new TypeMapping(table, settings);
    List<MappedColumn> fields = new ArrayList<>();
    table.columns().forEach(column -> fields.addAll(mapping.fields(column)));
    List<MappedColumn> key = new ArrayList<>();
    for (SqlServerColumn column : table.key()) {
      Optional<MappedColumn> folded = mapping.folded(column);
      folded.ifPresent(fields::add);
      key.add(folded.orElseGet(() -> valueOf(column, fields)));
    }
    List<Table.Column> columns = fields.stream().map(MappedColumn::target).toList();
    List<String> keyNames = key.stream().map(field -> field.target().name()).toList();
    List<String> types =
        table.columns().stream().map(c -> c.declaration() + c.collation()).toList();
    String fingerprint =
        Long.toString(table.beginVersion().orElseThrow())
            + SEPARATOR
            + Fingerprint.of(table.schema(), table.name(), columns, keyNames, types);
    Table description =
        Table.plain(id, table.schema(), table.name(), columns, keyNames, fingerprint);
    return new MappedTable(table, fields, key, description, description.layout());
  }

  /** Its id in the log. */
  public String id() {
    return description.id();
  }

  /** Where the table's history began when this fingerprint was taken. */
  public static long beginVersion(String fingerprint) {
    return Long.parseLong(fingerprint.substring(0, fingerprint.indexOf(SEPARATOR)));
  }

  private static MappedColumn valueOf(SqlServerColumn column, List<MappedColumn> fields) {
    return fields.stream().filter(field -> field.source().equals(column)).findFirst().orElseThrow();
  }

  /** The fields that hold the source's key as it is, in the key's order. */
  List<MappedColumn> sourceKey() {
    return source.key().stream().map(column -> valueOf(column, fields)).toList();
  }

  /** A row's values in the {@link #sourceKey}. */
  public List<String> sourceKeyOf(Row row) {
    String[] values = row.fields();
    return sourceKey().stream()
        .map(field -> requireNonNull(Row.value(values[fields.indexOf(field)])))
        .toList();
  }

  /** The values of these fields, which stand side by side in a result from a column on. */
  public static Row read(List<MappedColumn> wanted, ResultSet result, int firstColumn)
      throws SQLException {
    Row.Builder row = new Row.Builder();
    for (int i = 0; i < wanted.size(); i++) {
      row.add(wanted.get(i).reader().read(result, firstColumn + i));
    }
    return row.build();
  }

  /** A row of full width that holds only a key. */
  public Row widen(Row keyValues) {
    String[] values = keyValues.fields();
    Row.Builder row = new Row.Builder();
    for (MappedColumn field : fields) {
      int place = key.indexOf(field);
      row.addField(place < 0 ? Row.UNSENT : values[place]);
    }
    return row.build();
  }
}
