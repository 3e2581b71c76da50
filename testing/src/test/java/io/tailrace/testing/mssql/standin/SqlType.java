package io.tailrace.testing.mssql.standin;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.UUID;

/**
 * A type with its modifiers.
 *
 * @param size the length of text and bytes ({@link #MAX} for none), or a decimal's precision
 */
record SqlType(Kind kind, int size, int scale, Collation collation) {
  static final int MAX = -1;
  static final SqlType BIT = of(Kind.BIT);
  static final SqlType TINYINT = of(Kind.TINYINT);
  static final SqlType INT = of(Kind.INT);
  static final SqlType BIGINT = of(Kind.BIGINT);
  static final SqlType NAME = of(Kind.NVARCHAR, 128, 0);
  static final SqlType NVARCHAR = of(Kind.NVARCHAR, MAX, 0);
  static final SqlType VARCHAR = of(Kind.VARCHAR, MAX, 0);
  static final SqlType VARBINARY = of(Kind.VARBINARY, MAX, 0);
  static final SqlType VARIANT = of(Kind.SQL_VARIANT);

  /** The type that a name without modifiers stands for. */
  static SqlType of(Kind kind) {
    return switch (kind) {
      case CHAR, NCHAR, VARCHAR, NVARCHAR, BINARY, VARBINARY -> of(kind, 1, 0);
      case TEXT, NTEXT, IMAGE, XML, GEOMETRY, GEOGRAPHY -> of(kind, MAX, 0);
      case TIMESTAMP -> of(kind, 8, 0);
      case HIERARCHYID -> of(kind, 892, 0);
      case DECIMAL, NUMERIC -> of(kind, 18, 0);
      case MONEY -> of(kind, 19, 4);
      case SMALLMONEY -> of(kind, 10, 4);
      case TIME, DATETIME2, DATETIMEOFFSET -> of(kind, 0, 7);
      case DATETIME -> of(kind, 0, 3);
      default -> of(kind, 0, 0);
    };
  }

  static SqlType of(Kind kind, int size, int scale) {
    return new SqlType(kind, size, scale, Collation.DEFAULT);
  }

  SqlType collate(Collation other) {
    return new SqlType(kind, size, scale, other);
  }

  /** The type in which a value of this type and one of {@code other} are compared or combined. */
  SqlType common(SqlType other) {
    SqlType winner = kind.compareTo(other.kind) >= 0 ? this : other;
    Collation shared = collation.equals(Collation.DEFAULT) ? other.collation : collation;
    return switch (winner.kind) {
      case CHAR, VARCHAR -> VARCHAR.collate(shared);
      case NCHAR, NVARCHAR -> NVARCHAR.collate(shared);
      case BINARY, VARBINARY -> VARBINARY;
      case DECIMAL, NUMERIC -> of(Kind.DECIMAL, 38, Math.max(scale, other.scale));
      case TIME, DATETIME2, DATETIMEOFFSET -> of(winner.kind);
      default -> winner;
    };
  }

  /** As {@code sys.columns.max_length} has it, for the types that declare a length. */
  int maxLength() {
    return kind.isUnicode() && size != MAX ? 2 * size : size;
  }

  /** Orders two values of this type, NULL first. */
  int compare(Object left, Object right) {
    if (left == Null.NULL || right == Null.NULL) {
      return Boolean.compare(left != Null.NULL, right != Null.NULL);
    } else if (left instanceof Long number) {
      return number.compareTo((Long) right);
    } else if (left instanceof String text) {
      return collation.compare(text, (String) right, kind.isUnicode());
    } else if (left instanceof BigDecimal number) {
      return number.compareTo((BigDecimal) right);
    } else if (left instanceof Double number) {
      return number.compareTo((Double) right);
    } else if (left instanceof byte[] bytes) {
      return Arrays.compareUnsigned(bytes, (byte[]) right);
    } else if (left instanceof UUID id) {
      return Arrays.compareUnsigned(sortBytes(id), sortBytes((UUID) right));
    } else if (left instanceof LocalDate date) {
      return date.compareTo((LocalDate) right);
    } else if (left instanceof LocalTime time) {
      return time.compareTo((LocalTime) right);
    } else if (left instanceof LocalDateTime time) {
      return time.compareTo((LocalDateTime) right);
    } else if (left instanceof OffsetDateTime time) {
      return time.toInstant().compareTo(((OffsetDateTime) right).toInstant());
    }
    throw SqlError.unknown("how to compare " + kind.sqlName());
  }

  private static byte[] sortBytes(UUID id) {
    long low = id.getLeastSignificantBits();
    return ByteBuffer.allocate(16)
        .putLong(Long.rotateLeft(low, 16))
        .putLong(Long.reverseBytes(id.getMostSignificantBits()))
        .array();
  }
}
