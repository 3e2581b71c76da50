package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.debezium.DebeziumNames;
import io.tailrace.core.model.TypeName;
import io.tailrace.sink.postgres.schema.plan.Precision;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Strings, numbers and bytes as PostgreSQL's text. Where the field has no schema, or one without a
 * name, the column's type tells what is meant. A value that could mean two things, or that the
 * column would round, is an {@link IllegalArgumentException}.
 */
final class ScalarDecoder {
  private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]+={0,2}");
  private static final Pattern HEX = Pattern.compile("[0-9a-f]+");
  private static final int DIGITS_OF_DOUBLE = 15;
  private static final String USE_SCHEMAS =
      "Use a converter with schemas (value.converter.schemas.enable=true) on source and sink";
  private static final String WOULD_ROUND =
      "the target's column would round its value. Give that column the source's type";

  private ScalarDecoder() {}

  static String string(String value, @Nullable Schema schema, TypeName column) {
    return switch (column.base()) {
      case "date" -> time(TimeField.fromIso(withoutUtc(value)), column);
      case "timestamp without time zone", "timestamp with time zone" ->
          time(TimeField.fromIso(value), column);
      case "numeric", "money", "real", "double precision" -> decimal(value, schema, column);
      // Our sources send a domain in PostgreSQL's own spelling.
      case "bytea" -> value.startsWith("\\x") ? value : encodedBytes(value);
      case "bit", "bit varying" -> schema == null ? bits(ValueDecoder.bytes(value), column) : value;
      default -> isTemporal(column) ? time(value, column) : value;
    };
  }

  static String number(Number value, @Nullable Schema schema, TypeName column) {
    TimeField time = schema == null ? null : TimeField.named(schema.name());
    if (time != null) {

      return time(time.text(value.longValue()), column);
    }
    if (isTemporal(column)) {
      return time(bareTime(value, schema, column.base()), column);
    }
    if (value instanceof BigDecimal decimal) {
      return decimal(decimal, column);
    }
    if (!mayRound(value, schema, column)) {
      return value.toString();
    }
    BigDecimal decimal = new BigDecimal(value.toString());
    if (schema == null
        && value instanceof Double
        && decimal.stripTrailingZeros().precision() > DIGITS_OF_DOUBLE) {
      throw new IllegalArgumentException(
          "its value may be a decimal that the converter has rounded to a double. " + USE_SCHEMAS);
    }
    return decimal(decimal, column);
  }

  /** Without a schema, every fraction arrives as a double, whatever it was. */
  private static boolean mayRound(Number value, @Nullable Schema schema, TypeName column) {
    double number = value.doubleValue();
    return Double.isFinite(number)
        && number != 0
        && switch (column.base()) {
          case "numeric", "money" -> true;
          case "real" -> !(value instanceof Float) && (schema != null || value instanceof Long);
          case "double precision" -> value instanceof Long;
          default -> false;
        };
  }

  static boolean isTemporal(TypeName column) {
    return Precision.hasSeconds(column) || column.base().equals("date");
  }

  private static String time(String text, TypeName column) {
    if (Precision.roundsTime(text, column)) {
      throw new IllegalArgumentException(WOULD_ROUND);
    }
    return text;
  }

  static String bytes(byte[] value, @Nullable Schema schema, TypeName column) {
    return schema != null && DebeziumNames.BITS.equals(schema.name())
        ? bits(value, column)
        : "\\x" + HexFormat.of().formatHex(value);
  }

  static String decimal(byte[] unscaled, int scale, TypeName column) {
    return decimal(new BigDecimal(new BigInteger(unscaled), scale), column);
  }

  private static String decimal(BigDecimal value, TypeName column) {
    if (Precision.rounds(value, column)) {
      throw new IllegalArgumentException(WOULD_ROUND);
    }
    return value.toPlainString();
  }

  private static String decimal(String value, @Nullable Schema schema, TypeName column) {
    return switch (value) {
      case "NAN", "NaN" -> "NaN";
      case "POSITIVE_INFINITY", "Infinity" -> "Infinity";
      case "NEGATIVE_INFINITY", "-Infinity" -> "-Infinity";
      case "-0" -> value;
      default -> {
        if (schema == null && value.length() % 4 == 0 && BASE64.matcher(value).matches()) {
          throw new IllegalArgumentException(
              "its value may be a decimal in base64, whose scale only a schema tells. "
                  + USE_SCHEMAS);
        }
        yield decimal(new BigDecimal(value), column);
      }
    };
  }

  /** Dates and intervals have one unit in all of Debezium's modes; times have three. */
  private static String bareTime(Number value, @Nullable Schema schema, String type) {
    if (schema != null) {
      throw new IllegalArgumentException(
          "its field is a plain number. Give the target's column a numeric type");
    }
    if (type.startsWith("time")) {
      throw new IllegalArgumentException(
          "its value may count milliseconds, microseconds or nanoseconds. "
              + USE_SCHEMAS
              + ", or time.precision.mode=isostring on Debezium's source");
    }
    return (type.equals("date") ? TimeField.DAYS : TimeField.DURATION).text(value.longValue());
  }

  private static String withoutUtc(String value) {
    return value.endsWith("Z") ? value.substring(0, value.length() - 1) : value;
  }

  private static String encodedBytes(String value) {
    if (value.length() % 2 != 0 || !HEX.matcher(value).matches()) {
      byte[] bytes = Base64.getDecoder().decode(value.replace('-', '+').replace('_', '/'));
      return "\\x" + HexFormat.of().formatHex(bytes);
    }
    if (value.length() % 4 == 0) {
      throw new IllegalArgumentException(
          "its value may be hexadecimal or base64. "
              + USE_SCHEMAS
              + ", with binary.handling.mode=bytes on Debezium's source");
    }
    return "\\x" + value;
  }

  /** The bits come as a little-endian number, so only a fixed length restores leading zeros. */
  private static String bits(byte[] value, TypeName column) {
    BitSet bits = BitSet.valueOf(value);
    int least = column.base().equals("bit") ? column.modifier(0, 1) : Math.min(value.length, 1);
    StringBuilder text = new StringBuilder();
    for (int i = Math.max(bits.length(), least) - 1; i >= 0; i--) {
      text.append(bits.get(i) ? '1' : '0');
    }
    return text.toString();
  }
}
