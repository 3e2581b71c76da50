package io.tailrace.testing.mssql.standin;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.UUID;

/**
 * Types and values as TDS encodes them. The types text, ntext and image go as their (max)
 * successors; those that a client must convert on the server are refused.
 */
record WireValues(PacketWriter out) {
  static final LocalDate DATETIME_EPOCH = LocalDate.of(1900, 1, 1);
  static final int UNLIMITED = 0xFFFF;
  private static final LocalDate DATE_EPOCH = LocalDate.of(1, 1, 1);
  private static final int DECIMAL_BYTES = 17;

  static void requireSendable(SqlType type) {
    if (type.kind().compareTo(Kind.XML) >= 0) {
      throw SqlError.unknown("how to send " + type.kind().sqlName());
    }
  }

  void type(SqlType type) {
    int max = type.size() == SqlType.MAX ? UNLIMITED : type.maxLength();
    switch (type.kind()) {
      case TINYINT, SMALLINT, INT, BIGINT -> out.u8(0x26).u8(size(type));
      case BIT -> out.u8(0x68).u8(size(type));
      case REAL, FLOAT -> out.u8(0x6D).u8(size(type));
      case UNIQUEIDENTIFIER -> out.u8(0x24).u8(size(type));
      case MONEY, SMALLMONEY -> out.u8(0x6E).u8(size(type));
      case DATETIME, SMALLDATETIME -> out.u8(0x6F).u8(size(type));
      case DECIMAL, NUMERIC -> out.u8(0x6A).u8(size(type)).u8(type.size()).u8(type.scale());
      case DATE -> out.u8(0x28);
      case TIME -> out.u8(0x29).u8(type.scale());
      case DATETIME2 -> out.u8(0x2A).u8(type.scale());
      case DATETIMEOFFSET -> out.u8(0x2B).u8(type.scale());
      case NCHAR, NVARCHAR, NTEXT -> out.u8(0xE7).u16(max).bytes(type.collation().wireForm());
      case CHAR, VARCHAR, TEXT -> out.u8(0xA7).u16(max).bytes(type.collation().wireForm());
      default -> out.u8(0xA5).u16(max);
    }
  }

  /** The bytes of a value of a fixed-size type, or 0 for text and bytes. */
  private static int size(SqlType type) {
    return switch (type.kind()) {
      case BIT, TINYINT -> 1;
      case SMALLINT -> 2;
      case DATE -> 3;
      case INT, REAL, SMALLMONEY, SMALLDATETIME -> 4;
      case BIGINT, FLOAT, MONEY, DATETIME -> 8;
      case UNIQUEIDENTIFIER -> 16;
      case DECIMAL, NUMERIC -> DECIMAL_BYTES;
      case TIME -> timeSize(type);
      case DATETIME2 -> timeSize(type) + 3;
      case DATETIMEOFFSET -> timeSize(type) + 5;
      default -> 0;
    };
  }

  private static int timeSize(SqlType type) {
    return type.scale() <= 2 ? 3 : type.scale() <= 4 ? 4 : 5;
  }

  void value(SqlType type, Object value) {
    int size = size(type);
    if (size == 0) {
      variable(type, value);
    } else if (value == Null.NULL) {
      out.u8(0);
    } else {
      out.u8(size);
      fixed(type, value, size);
    }
  }

  private void fixed(SqlType type, Object value, int size) {
    switch (type.kind()) {
      case REAL -> out.number(Float.floatToIntBits(((Double) value).floatValue()), size);
      case FLOAT -> out.number(Double.doubleToLongBits((Double) value), size);
      case SMALLMONEY -> out.number(((BigDecimal) value).unscaledValue().longValue(), size);
      case MONEY ->
          out.number(Long.rotateLeft(((BigDecimal) value).unscaledValue().longValue(), 32), size);
      case DECIMAL, NUMERIC -> {
        BigInteger digits = ((BigDecimal) value).unscaledValue();
        out.u8(digits.signum() < 0 ? 0 : 1).number(digits.abs().longValue(), 8);
        out.number(digits.abs().shiftRight(64).longValue(), 8);
      }
      case UNIQUEIDENTIFIER -> {
        long high = ((UUID) value).getMostSignificantBits();
        out.number(high >> 32, 4).number(high >> 16, 2).number(high, 2);
        out.number(Long.reverseBytes(((UUID) value).getLeastSignificantBits()), 8);
      }
      case DATETIME, SMALLDATETIME -> {
        LocalDateTime time = (LocalDateTime) value;
        double ticksPerNano = type.kind() == Kind.DATETIME ? 300 / 1e9 : 1 / 60e9;
        out.number(ChronoUnit.DAYS.between(DATETIME_EPOCH, time), size / 2);
        out.number(Math.round(time.toLocalTime().toNanoOfDay() * ticksPerNano), size / 2);
      }
      case DATE -> date((LocalDate) value);
      case TIME -> time((LocalTime) value, type);
      case DATETIME2 -> dateTime((LocalDateTime) value, type);
      case DATETIMEOFFSET -> {
        OffsetDateTime time = (OffsetDateTime) value;
        dateTime(time.withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime(), type);
        out.u16(time.getOffset().getTotalSeconds() / 60);
      }
      default -> out.number((Long) value, size);
    }
  }

  private void dateTime(LocalDateTime time, SqlType type) {
    time(time.toLocalTime(), type);
    date(time.toLocalDate());
  }

  private void time(LocalTime time, SqlType type) {
    out.number(time.toNanoOfDay() / Math.round(Math.pow(10, 9 - type.scale())), timeSize(type));
  }

  private void date(LocalDate date) {
    out.number(ChronoUnit.DAYS.between(DATE_EPOCH, date), 3);
  }

  private void variable(SqlType type, Object value) {
    boolean chunked = type.size() == SqlType.MAX;
    if (value == Null.NULL) {
      out.number(-1, chunked ? 8 : 2);
      return;
    }
    byte[] bytes;
    if (value instanceof String text) {
      bytes = type.kind().isUnicode() ? PacketWriter.utf16(text) : type.collation().encode(text);
    } else {
      bytes = (byte[]) value;
    }
    if (!chunked) {
      out.u16(bytes.length).bytes(bytes);
    } else if (bytes.length == 0) {
      out.number(0, 8).number(0, 4);
    } else {
      out.number(bytes.length, 8).number(bytes.length, 4).bytes(bytes).number(0, 4);
    }
  }
}
