package io.tailrace.source.mssql.catalog;

import java.util.List;
import java.util.Set;

/**
 * A column as the catalog has it.
 *
 * @param type the built-in type; for an alias type, the one it stands for
 * @param maxLength in bytes; -1 for (max)
 * @param collation empty for all but text
 * @param keyOrdinal the column's place in the primary key from 1, or 0
 * @param masked whether the login may get masked values. A computed column has no mask of its own,
 *     but passes on that of any column that it reads
 */
public record SqlServerColumn(
    int id,
    String name,
    String type,
    int maxLength,
    int precision,
    int scale,
    String collation,
    boolean nullable,
    int keyOrdinal,
    boolean descending,
    boolean masked,
    boolean encrypted) {

  private static final List<String> INTEGERS = List.of("tinyint", "smallint", "int", "bigint");
  private static final Set<String> VARYING = Set.of("varchar", "nvarchar", "varbinary");

  public boolean isKey() {
    return keyOrdinal > 0;
  }

  SqlServerColumn withMask() {
    return new SqlServerColumn(
        id,
        name,
        type,
        maxLength,
        precision,
        scale,
        collation,
        nullable,
        keyOrdinal,
        descending,
        true,
        encrypted);
  }

  /** The type as CAST takes it. */
  public String declaration() {
    return switch (type) {
      case "char", "varchar", "binary", "varbinary" -> type + "(" + maxLength + ")";
      case "nchar", "nvarchar" -> type + "(" + maxLength / 2 + ")";
      case "decimal", "numeric" -> type + "(" + precision + "," + scale + ")";
      case "time", "datetime2", "datetimeoffset" -> type + "(" + scale + ")";
      case "timestamp" -> "binary(8)";
      default -> type;
    };
  }

  /** Whether turning an earlier column into this one leaves its values as they were. */
  boolean keepsValuesOf(SqlServerColumn earlier) {
    if (!collation.equals(earlier.collation) || (earlier.nullable && !nullable)) {
      return false;
    } else if (INTEGERS.contains(earlier.type)) {
      return INTEGERS.indexOf(type) >= INTEGERS.indexOf(earlier.type);
    }
    // Shortening a column silently cuts trailing spaces and zero bytes.
    return VARYING.contains(type)
        ? type.equals(earlier.type) && Integer.compareUnsigned(maxLength, earlier.maxLength) >= 0
        : declaration().equals(earlier.declaration());
  }
}
