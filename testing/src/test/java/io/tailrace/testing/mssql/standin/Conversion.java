package io.tailrace.testing.mssql.standin;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.util.Arrays;
import java.util.Locale;
import java.util.UUID;

/**
 * CAST. Integers and bits are held as Long, decimals and money as BigDecimal, floats as Double,
 * times as their java.time classes, and hierarchyid as its bytes.
 */
final class Conversion {
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  /** The value of a sql_variant. */
  record Variant(SqlType type, Object value) {}

  /** The value of a geometry or geography; the well-known binary form is kept as hex. */
  record Shape(String hex, long srid) {}

  private Conversion() {}

  static Object cast(Object value, SqlType from, SqlType to) {
    if (value == Null.NULL || from.equals(to)) {
      return value;
    } else if (value instanceof Variant variant) {
      return cast(variant.value(), variant.type(), to);
    }
    try {
      return convert(value, from, to);
    } catch (ClassCastException | IllegalArgumentException | DateTimeException e) {
      throw new SqlError(
          245, "Conversion from %s to %s failed: %s".formatted(from.kind(), to.kind(), e));
    }
  }

  private static Object convert(Object value, SqlType from, SqlType to) {
    return switch (to.kind()) {
      case BIT -> (long) Math.abs(decimal(value).signum());
      case TINYINT -> integer(value, 0, 255);
      case SMALLINT -> integer(value, Short.MIN_VALUE, Short.MAX_VALUE);
      case INT -> integer(value, Integer.MIN_VALUE, Integer.MAX_VALUE);
      case BIGINT -> integer(value, Long.MIN_VALUE, Long.MAX_VALUE);
      case DECIMAL, NUMERIC, MONEY, SMALLMONEY ->
          decimal(value).setScale(to.scale(), RoundingMode.HALF_UP);
      case REAL -> (double) decimal(value).floatValue();
      case FLOAT -> decimal(value).doubleValue();
      case CHAR, VARCHAR, TEXT -> fit(to.collation().restrict(text(value, from)), to);
      case NCHAR, NVARCHAR, NTEXT, XML -> fit(text(value, from), to);
      case BINARY -> Arrays.copyOf((byte[]) value, to.size());
      case VARBINARY, IMAGE, TIMESTAMP, HIERARCHYID -> (byte[]) value;
      case UNIQUEIDENTIFIER -> UUID.fromString((String) value);
      case DATE -> moment(value).toLocalDate();
      case TIME -> round(moment(value), to.scale()).toLocalTime();
      case DATETIME2 -> round(moment(value), to.scale()).toLocalDateTime();
      case DATETIMEOFFSET -> round(moment(value), to.scale());
      case DATETIME -> toTicks(moment(value).toLocalDateTime());
      case SMALLDATETIME ->
          moment(value).toLocalDateTime().plusSeconds(30).truncatedTo(ChronoUnit.MINUTES);
      case SQL_VARIANT -> new Variant(from, value);
      case GEOMETRY, GEOGRAPHY -> (Shape) value;
    };
  }

  static BigDecimal decimal(Object value) {
    return value instanceof BigDecimal number ? number : new BigDecimal(value.toString().trim());
  }

  private static long integer(Object value, long min, long max) {
    long number = value instanceof Long whole ? whole : decimal(value).longValue();
    if (number < min || number > max) {
      throw new SqlError(220, "Arithmetic overflow error, value = " + number + ".");
    }
    return number;
  }

  private static String text(Object value, SqlType from) {
    if (value instanceof String || value instanceof Long || value instanceof LocalDate) {
      return value.toString();
    } else if (value instanceof BigDecimal number) {
      return number.toPlainString();
    } else if (value instanceof UUID id) {
      return id.toString().toUpperCase(Locale.ROOT);
    } else if (value instanceof byte[] bytes) {
      return bytes.length == 0
          ? ""
          : ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asCharBuffer().toString();
    }
    String time = "HH:mm:ss" + (from.scale() == 0 ? "" : "." + "S".repeat(from.scale()));
    String pattern =
        switch (from.kind()) {
          case TIME -> time;
          case DATETIME2 -> "uuuu-MM-dd " + time;
          case DATETIMEOFFSET -> "uuuu-MM-dd " + time + " xxx";
          default -> throw SqlError.unknown("the default text form of " + from.kind().sqlName());
        };
    return DateTimeFormatter.ofPattern(pattern).format((TemporalAccessor) value);
  }

  private static String fit(String text, SqlType to) {
    if (to.size() != SqlType.MAX && text.length() > to.size()) {
      return text.substring(0, to.size());
    }
    boolean padded = to.kind() == Kind.CHAR || to.kind() == Kind.NCHAR;
    return padded ? text + " ".repeat(to.size() - text.length()) : text;
  }

  private static OffsetDateTime moment(Object value) {
    if (value instanceof OffsetDateTime time) {
      return time;
    } else if (value instanceof LocalDateTime time) {
      return time.atOffset(ZoneOffset.UTC);
    } else if (value instanceof LocalDate date) {
      return moment(date.atStartOfDay());
    } else if (value instanceof LocalTime time) {
      return moment(time.atDate(WireValues.DATETIME_EPOCH));
    }
    String text = ((String) value).replaceFirst("(?<=-\\d\\d) (?=\\d)", "T").replace(" ", "");
    if (text.matches(".*T.*[-+Z].*")) {
      return OffsetDateTime.parse(text);
    } else if (text.contains("T")) {
      return moment(LocalDateTime.parse(text));
    }
    return moment(text.contains(":") ? LocalTime.parse(text) : LocalDate.parse(text));
  }

  private static OffsetDateTime round(OffsetDateTime time, int scale) {
    long unit = BigInteger.TEN.pow(9 - scale).longValue();
    return time.withNano(0).plusNanos((time.getNano() + unit / 2) / unit * unit);
  }

  /** A datetime counts three-hundredths of a second, so its .003 is not a datetime2's .003. */
  private static LocalDateTime toTicks(LocalDateTime time) {
    long ticks = Math.round(time.toLocalTime().toNanoOfDay() * 300.0 / NANOS_PER_SECOND);
    return time.toLocalDate().atStartOfDay().plusNanos(ticks * NANOS_PER_SECOND / 300);
  }
}
