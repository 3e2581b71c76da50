package io.tailrace.source.mssql.row;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads one value as PostgreSQL's text. The types that it holds without loss are read here. */
interface ValueReader {
  String HEX = "\\x";

  @Nullable String read(ResultSet row, int column) throws SQLException;

  static @Nullable String bit(ResultSet row, int column) throws SQLException {
    String text = row.getBoolean(column) ? "t" : "f";
    return row.wasNull() ? null : text;
  }

  static @Nullable String integer(ResultSet row, int column) throws SQLException {
    long value = row.getLong(column);
    return row.wasNull() ? null : Long.toString(value);
  }

  static @Nullable String floating(ResultSet row, int column) throws SQLException {
    Object value = row.getObject(column);
    return value == null ? null : value.toString();
  }

  static @Nullable String decimal(ResultSet row, int column) throws SQLException {
    BigDecimal value = row.getBigDecimal(column);
    return value == null ? null : value.toPlainString();
  }

  static @Nullable String uuid(ResultSet row, int column) throws SQLException {
    UUID value = row.getObject(column, UUID.class);
    return value == null ? null : value.toString();
  }

  static @Nullable String bytes(ResultSet row, int column) throws SQLException {
    byte[] value = row.getBytes(column);
    return value == null ? null : HEX + HexFormat.of().formatHex(value);
  }

  /**
   * What SQL Server casts back to the value that was read as this text, in any language setting.
   */
  static Object parameter(String postgresType, String text) {
    return switch (postgresType) {
      case "bytea" -> HexFormat.of().parseHex(text.substring(HEX.length()));
      case "boolean" -> text.equals("t") ? "1" : "0";
      case "timestamp without time zone" -> text.replace(' ', 'T');
      case "timestamp with time zone" -> text.replace(' ', 'T') + ":00";
      default -> text;
    };
  }
}
