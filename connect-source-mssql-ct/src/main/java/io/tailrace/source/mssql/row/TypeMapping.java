package io.tailrace.source.mssql.row;

import io.tailrace.core.model.Table;
import io.tailrace.source.mssql.catalog.SqlServerColumn;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import java.sql.ResultSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Which PostgreSQL columns stand for a table's columns, and how their values are read. */
public record TypeMapping(SqlServerTable table, SqlServerSettings settings) {
  /** Added columns have the id of their origin plus one of these. Targets store the ids. */
  private static final int SRID_IDS = 1_000_000;

  private static final int FOLDED_IDS = 2_000_000;
  private static final int FINEST_SCALE = 7;
  private static final UnaryOperator<String> AS_IS = UnaryOperator.identity();

  /** A few letters, such as the dotted capital I, are another key in lower case. */
  private static final String LOWER_CASE =
      "CASE WHEN LOWER(%1$s) = %1$s THEN LOWER(RTRIM(%1$s)) ELSE RTRIM(%1$s) END";

  /** The server converts, because the driver would shift a variant's times. */
  private static final String VARIANT =
      """
      CASE WHEN %2$s IN ('datetime', 'smalldatetime') THEN CAST(CAST(%1$s AS datetime2(3)) AS %3$s) \
      WHEN %2$s IN ('float', 'real') THEN CONVERT(%3$s, CAST(%1$s AS float), 3) \
      WHEN %2$s IN ('money', 'smallmoney') THEN CONVERT(%3$s, CAST(%1$s AS money), 2) \
      WHEN %2$s IN ('binary', 'varbinary') THEN CONVERT(%3$s, CAST(%1$s AS varbinary(8000)), 1) \
      WHEN %2$s = 'date' THEN CAST(CAST(%1$s AS date) AS %3$s) \
      WHEN %2$s = 'time' THEN CAST(CAST(%1$s AS time(7)) AS %3$s) \
      WHEN %2$s = 'datetime2' THEN CAST(CAST(%1$s AS datetime2(7)) AS %3$s) \
      WHEN %2$s = 'datetimeoffset' THEN CAST(CAST(%1$s AS datetimeoffset(7)) AS %3$s) \
      ELSE CAST(%1$s AS %3$s) END""";

  /** The fields of a column, its own value first; none if its type cannot be mirrored. */
  List<MappedColumn> fields(SqlServerColumn column) {
    return switch (column.type()) {
      case "bit" -> plain(column, "boolean", ValueReader::bit);
      case "tinyint", "smallint" -> plain(column, "smallint", ValueReader::integer);
      case "int" -> plain(column, "integer", ValueReader::integer);
      case "bigint" -> plain(column, "bigint", ValueReader::integer);
      case "real" -> plain(column, "real", ValueReader::floating);
      case "float" -> plain(column, "double precision", ValueReader::floating);
      case "decimal", "numeric", "money", "smallmoney" ->
          plain(
              column,
              "numeric(" + column.precision() + "," + column.scale() + ")",
              ValueReader::decimal);
      case "uniqueidentifier" -> plain(column, "uuid", ValueReader::uuid);
      case "binary", "varbinary", "image", "timestamp" ->
          plain(column, "bytea", ValueReader::bytes);
      case "hierarchyid" ->
          List.of(field(column, "bytea", cast("varbinary(892)"), ValueReader::bytes));
      case "char", "varchar", "text", "nchar", "nvarchar", "ntext" ->
          plain(column, "text", text(column));
      case "xml" -> List.of(field(column, "text", cast("nvarchar(max)"), text(column)));
      case "date" -> plain(column, "date", TimeReader::date);
      case "time", "smalldatetime", "datetime", "datetime2", "datetimeoffset" ->
          List.of(time(column));
      case "geography", "geometry" -> spatial(column);
      // As text, the keys 1 and '1' would be one.
      case "sql_variant" ->
          column.isKey()
              ? List.of()
              : List.of(field(column, "text", TypeMapping::variant, text(column)));
      default -> List.of();
    };
  }

  /** Whether SQL Server takes differently spelled values of this key column for the same key. */
  public static boolean hasSpellings(SqlServerColumn column) {
    return column.type().endsWith("varchar") || ignoresCase(column);
  }

  private static boolean ignoresCase(SqlServerColumn column) {
    return column.collation().contains("_CI_");
  }

  /**
   * The one spelling of a text key, if the table is to be keyed by that. Change Tracking does not
   * tell how a key was spelled before, so a target keyed by the text itself would keep the old row.
   * The server folds, since only its collation knows which letters are the same.
   */
  Optional<MappedColumn> folded(SqlServerColumn column) {
    if (settings.textKeys() == SqlServerSettings.TextKeys.VERBATIM || !hasSpellings(column)) {
      return Optional.empty();
    }
    String form = ignoresCase(column) ? LOWER_CASE : "RTRIM(%s)";
    Table.Column target =
        new Table.Column(FOLDED_IDS + column.id(), "_key_" + column.name(), "text", true);
    return Optional.of(new MappedColumn(target, column, form::formatted, text(column)));
  }

  /** Whether PostgreSQL's own type for this column holds less than the column can. */
  public static boolean exceedsTimeTypes(SqlServerColumn column) {
    return column.type().equals("datetimeoffset")
        || (column.type().contains("time") && column.scale() == FINEST_SCALE);
  }

  private MappedColumn time(SqlServerColumn column) {
    boolean zoned = column.type().equals("datetimeoffset");
    // A key is its instant, whatever its offset, and must keep every digit to stay unique.
    boolean asText =
        column.isKey()
            ? column.scale() == FINEST_SCALE
            : settings.timeValues() == SqlServerSettings.TimeValues.TEXT
                && exceedsTimeTypes(column);
    UnaryOperator<String> inUtc = "SWITCHOFFSET(%s, '+00:00')"::formatted;
    if (asText) {
      UnaryOperator<String> value = zoned && column.isKey() ? inUtc : AS_IS;
      return field(column, "text", cast(value, "nvarchar(34)"), ResultSet::getString);
    }
    TimeReader reader = new TimeReader(label(column));
    if (zoned) {
      // Read without its offset, because the driver shifts such values in October 1582.
      return field(
          column, "timestamp with time zone", cast(inUtc, "datetime2(7)"), reader::instant);
    }
    return column.type().equals("time")
        ? field(column, "time without time zone", AS_IS, reader::time)
        : field(column, "timestamp without time zone", AS_IS, reader::timestamp);
  }

  private static List<MappedColumn> spatial(SqlServerColumn column) {
    Table.Column srid =
        new Table.Column(SRID_IDS + column.id(), column.name() + "_srid", "integer", false);
    return List.of(
        field(column, "bytea", "%s.AsBinaryZM()"::formatted, ValueReader::bytes),
        new MappedColumn(srid, column, "%s.STSrid"::formatted, ValueReader::integer));
  }

  private static String variant(String column) {
    String baseType = "CAST(SQL_VARIANT_PROPERTY(" + column + ", 'BaseType') AS nvarchar(128))";
    return VARIANT.formatted(column, baseType, "nvarchar(max)");
  }

  private ValueReader text(SqlServerColumn column) {
    TextReader reader = new TextReader(label(column), column.isKey(), settings.invalidText());
    if (!Set.of("char", "varchar", "text").contains(column.type())) {
      return reader::unicode;
    }
    return column.collation().endsWith("_UTF8") ? reader::utf8 : reader::codePage;
  }

  private String label(SqlServerColumn column) {
    return table.label() + '.' + column.name();
  }

  private static UnaryOperator<String> cast(String type) {
    return cast(AS_IS, type);
  }

  private static UnaryOperator<String> cast(UnaryOperator<String> value, String type) {
    return column -> "CAST(" + value.apply(column) + " AS " + type + ")";
  }

  private static List<MappedColumn> plain(SqlServerColumn column, String type, ValueReader reader) {
    return List.of(field(column, type, AS_IS, reader));
  }

  private static MappedColumn field(
      SqlServerColumn column, String type, UnaryOperator<String> expression, ValueReader reader) {
    Table.Column target = new Table.Column(column.id(), column.name(), type, !column.nullable());
    return new MappedColumn(target, column, expression, reader);
  }
}
