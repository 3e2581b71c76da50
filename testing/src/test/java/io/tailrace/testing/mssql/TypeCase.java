package io.tailrace.testing.mssql;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * For each type: a value as SQL Server takes it, and the type and text that PostgreSQL must show.
 */
record TypeCase(String sourceType, String literal, String targetType, String text) {
  private static final String POINT = "0101000000000000000000f03f0000000000000040";
  private static final String TIMESTAMP = "timestamp without time zone";
  private static final String INSTANT = "timestamp with time zone";

  static final List<TypeCase> ALL =
      List.of(
          new TypeCase("bit", "1", "boolean", "true"),
          new TypeCase("tinyint", "255", "smallint", "255"),
          new TypeCase("smallint", "-32768", "smallint", "-32768"),
          new TypeCase("int", "-2147483648", "integer", "-2147483648"),
          new TypeCase("bigint", "9223372036854775807", "bigint", "9223372036854775807"),
          new TypeCase("real", "1.1e0", "real", "1.1"),
          new TypeCase("real", "3.4e38", "real", "3.4e+38"),
          new TypeCase(
              "float", "-1.7976931348623157e308", "double precision", "-1.7976931348623157e+308"),
          same("decimal(38,10)", "-9999999999999999999999999999.9999999999", "numeric(38,10)"),
          same("numeric(9,9)", "0.000000001", "numeric(9,9)"),
          same("money", "-922337203685477.5807", "numeric(19,4)"),
          same("smallmoney", "214748.3647", "numeric(10,4)"),
          same("date", "0001-01-01", "date"),
          same("date", "1582-10-10", "date"),
          same("time(0)", "00:00:00", "time without time zone"),
          new TypeCase("time", "'23:59:59.9999999'", "time without time zone", "23:59:59.999999"),
          new TypeCase(
              "datetime2",
              "'9999-12-31 23:59:59.9999999'",
              TIMESTAMP,
              "9999-12-31 23:59:59.999999"),
          same("datetime2(3)", "1582-10-10 01:02:03.004", TIMESTAMP),
          // The clocks of America/Sao_Paulo skipped this hour.
          same("datetime2(0)", "2018-11-04 00:30:00", TIMESTAMP),
          new TypeCase(
              "datetime", "'2018-11-04T00:30:00.003'", TIMESTAMP, "2018-11-04 00:30:00.003"),
          new TypeCase(
              "datetime", "'1753-01-01T23:59:59.997'", TIMESTAMP, "1753-01-01 23:59:59.997"),
          new TypeCase("smalldatetime", "'2079-06-06T23:59:00'", TIMESTAMP, "2079-06-06 23:59:00"),
          new TypeCase(
              "datetimeoffset",
              "'2020-01-01 05:30:00.1234567 +05:30'",
              INSTANT,
              "2020-01-01 00:00:00.123456+00"),
          new TypeCase(
              "datetimeoffset(0)",
              "'1582-10-10 12:00:00 -02:00'",
              INSTANT,
              "1582-10-10 14:00:00+00"),
          new TypeCase("char(4)", "'é'", "text", "é   "),
          new TypeCase("nchar(2)", "N'日'", "text", "日 "),
          same("varchar(20)", "\\N\t\\.\r\n€", "text"),
          same("varchar(20) COLLATE Cyrillic_General_CI_AS", "Привет", "text"),
          same("varchar(20) COLLATE Latin1_General_100_CI_AS_SC_UTF8", "😀\uFFFD", "text"),
          same("nvarchar(20)", "😀\uFFFD ", "text"),
          same("nvarchar(20)", "", "text"),
          same("nvarchar(max)", "", "text"),
          same("varchar(max)", "long ".repeat(3000), "text"),
          same("text", "old", "text"),
          same("ntext", "älter", "text"),
          same("xml", "<a b=\"ü\">c</a>", "text"),
          new TypeCase("binary(3)", "0x01", "bytea", "\\x010000"),
          new TypeCase("varbinary(9)", "0x", "bytea", "\\x"),
          new TypeCase("varbinary(max)", "0x00FF5C", "bytea", "\\x00ff5c"),
          new TypeCase("image", "0xAB", "bytea", "\\xab"),
          same("uniqueidentifier", "00112233-4455-6677-8899-aabbccddeeff", "uuid"),
          new TypeCase("hierarchyid", "CAST(0x58 AS hierarchyid)", "bytea", "\\x58"),
          new TypeCase(
              "geometry", "geometry::STGeomFromWKB(0x" + POINT + ", 0)", "bytea", "\\x" + POINT),
          new TypeCase(
              "geography",
              "geography::STGeomFromWKB(0x" + POINT + ", 4326)",
              "bytea",
              "\\x" + POINT),
          variant("42", "42"),
          variant("CAST(N'ü' AS nvarchar(5))", "ü"),
          variant("CAST('2018-11-04T00:30:00.003' AS datetime)", "2018-11-04 00:30:00.003"),
          variant("CAST('2018-11-04' AS date)", "2018-11-04"),
          variant("CAST(1.2345 AS money)", "1.2345"),
          variant("CAST(0.1 AS float)", "1.0000000000000001e-001"),
          variant("CAST(0x00ff AS varbinary(2))", "0x00FF"));

  private static TypeCase same(String sourceType, String text, String targetType) {
    return new TypeCase(sourceType, "N'" + text + "'", targetType, text);
  }

  private static TypeCase variant(String literal, String text) {
    return new TypeCase("sql_variant", literal, "text", text);
  }

  static void createTable(SourceDatabase source) {
    source.createTracked(
        "types",
        "id int PRIMARY KEY, stamp rowversion, twice AS id * 2, "
            + each(i -> "c" + i + " " + ALL.get(i).sourceType()));
  }

  /** Inserts a row of all the values, and with the next id one of NULLs. */
  static void insert(SourceDatabase source, int id) {
    source.execute(
        "INSERT INTO types (id, %s) VALUES (%s, %s)"
            .formatted(each(i -> "c" + i), id, each(i -> ALL.get(i).literal())),
        "INSERT INTO types (id) VALUES (" + (id + 1) + ")");
  }

  private static String each(IntFunction<String> item) {
    return IntStream.range(0, ALL.size()).mapToObj(item).collect(joining(", "));
  }
}
