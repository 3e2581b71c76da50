package io.tailrace.testing.mssql.standin;

import java.util.Arrays;
import java.util.Locale;

/** The system types, in rising precedence: a comparison converts to the later of two. */
enum Kind {
  BINARY(173),
  VARBINARY(165),
  CHAR(175),
  VARCHAR(167),
  NCHAR(239),
  NVARCHAR(231),
  UNIQUEIDENTIFIER(36),
  TIMESTAMP(189),
  IMAGE(34),
  TEXT(35),
  NTEXT(99),
  BIT(104),
  TINYINT(48),
  SMALLINT(52),
  INT(56),
  BIGINT(127),
  SMALLMONEY(122),
  MONEY(60),
  DECIMAL(106),
  NUMERIC(108),
  REAL(59),
  FLOAT(62),
  TIME(41),
  DATE(40),
  SMALLDATETIME(58),
  DATETIME(61),
  DATETIME2(42),
  DATETIMEOFFSET(43),
  XML(241),
  SQL_VARIANT(98),
  HIERARCHYID(128),
  GEOMETRY(129),
  GEOGRAPHY(130);

  private static final int CLR = 240;

  private final int userTypeId;

  Kind(int userTypeId) {
    this.userTypeId = userTypeId;
  }

  static Kind named(String name) {
    String wanted = name.equalsIgnoreCase("rowversion") ? "timestamp" : name;
    return Arrays.stream(values())
        .filter(kind -> kind.name().equalsIgnoreCase(wanted))
        .findFirst()
        .orElseThrow(() -> SqlError.unknown("the type " + name));
  }

  String sqlName() {
    return name().toLowerCase(Locale.ROOT);
  }

  int userTypeId() {
    return userTypeId;
  }

  int systemTypeId() {
    return this == HIERARCHYID || this == GEOMETRY || this == GEOGRAPHY ? CLR : userTypeId;
  }

  boolean isUnicode() {
    return this == NCHAR || this == NVARCHAR || this == NTEXT;
  }

  boolean isText() {
    return isUnicode() || this == CHAR || this == VARCHAR || this == TEXT;
  }
}
