package io.tailrace.testing.debezium;

import io.tailrace.postgres.testing.TestDatabase;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The table {@code wide}, with a column for each of some types, and two values for each. */
record WideTable(List<Column> columns) {

  record Column(String name, String type, String first, String second) {}

  /** What both of Debezium's connectors carry exactly, in their default modes. */
  static final WideTable COMMON =
      new WideTable(List.of())
          .plus(
              """
              small | smallint | -32768 | 32767
              big | bigint | -9223372036854775808 | 9223372036854775807
              single | real | 0.1 | -3.4e38
              double | double precision | 0.1 | 1e-300
              price | numeric(12,2) | -9999999999.99 | 0.10
              amount | numeric | 123456789012345678901234567890.123456789 | -0.001
              flag | boolean | true | false
              note | text | é😀 "\\ | \\N
              code | varchar(10) | a b | NULL
              bytes | bytea | \\x00ff10 | \\x5c
              ref | uuid | 00000000-0000-0000-0000-000000000001 | ffffffff-ffff-ffff-ffff-ffffffffffff
              doc | jsonb | {"a": [1, null]} | "b"
              page | xml | <a>b</a> | <c/>
              day | date | 1969-12-31 | 2030-01-02
              clock | time | 23:59:59.999 | 00:00:00
              stamp | timestamp | 1969-12-31 23:59:59.999 | 2030-01-02 03:04:05
              stamp3 | timestamp(3) | 1950-01-01 00:00:00.001 | 2030-01-02 03:04:05
              moment | timestamptz | 2030-01-02 03:04:05.678901+02 | 1970-01-01 00:00:00Z
              numbers | integer[] | {1,NULL,3} | {}
              words | text[] | {"a,b","\\""} | {""}
              address | inet | 10.0.0.1/8 | ::1
              """);

  /** Adds columns, given as lines of name, type and values. */
  WideTable plus(String lines) {
    Stream<Column> more =
        lines
            .lines()
            .map(line -> line.split(" \\| ", -1))
            .map(parts -> new Column(parts[0], parts[1], parts[2], parts[3]));
    return new WideTable(Stream.concat(columns.stream(), more).toList());
  }

  WideTable without(String... names) {
    return new WideTable(
        columns.stream().filter(column -> !List.of(names).contains(column.name())).toList());
  }

  String create() {
    return "CREATE TABLE wide (id int PRIMARY KEY, " + each("%1$s %2$s") + ")";
  }

  /** Two rows with the first values, and one of NULLs. */
  String fill() {
    return "INSERT INTO wide SELECT id, %s FROM generate_series(1, 2) id; INSERT INTO wide VALUES (3)"
        .formatted(each("$v$%3$s$v$::%2$s"));
  }

  /** An insert, updates to the second values and of a key, and a delete. */
  String change() {
    return """
        INSERT INTO wide VALUES (4, %s), (5, %s);
        UPDATE wide SET %s WHERE id = 1;
        UPDATE wide SET id = 6 WHERE id = 3;
        DELETE FROM wide WHERE id = 2"""
        .formatted(each("$v$%3$s$v$"), each("$v$%4$s$v$"), each("%1$s = $v$%4$s$v$"));
  }

  /** The rows as the source's types spell them, whatever types the database has them in. */
  List<String> rows(TestDatabase database, String table) {
    return database.query(
        "SELECT id, " + each("%1$s::%2$s::text") + " FROM " + table + " ORDER BY id");
  }

  private String each(String format) {
    return columns.stream()
        .map(c -> format.formatted(c.name(), c.type(), c.first(), c.second()))
        .collect(Collectors.joining(", "));
  }
}
