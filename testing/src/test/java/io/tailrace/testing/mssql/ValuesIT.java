package io.tailrace.testing.mssql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Pipeline;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ValuesIT {
  /** More than the first page holds, so that the rest is found by key. */
  private static final int ROWS = 1100;

  @Test
  void everyTypeArrivesByCopyAndByWindow() throws SQLException {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      Pipeline pipeline = mirror.pipeline();
      TypeCase.createTable(mirror.source());
      TypeCase.insert(mirror.source(), 1);
      pipeline.start().awaitRows("SELECT count(*) FROM dbo.types", List.of("2"));
      TypeCase.insert(mirror.source(), 3);
      pipeline.awaitRows(
          "SELECT twice, length(stamp) FROM dbo.types ORDER BY id",
          List.of("2|8", "4|8", "6|8", "8|8"));

      try (Connection target = pipeline.target().connect();
          Statement statement = target.createStatement()) {
        statement.execute("SET TIME ZONE 'UTC'");
        for (int i = 0; i < TypeCase.ALL.size(); i++) {
          TypeCase expected = TypeCase.ALL.get(i);
          List<String> found = new ArrayList<>();
          try (ResultSet rows =
              statement.executeQuery(
                  ("SELECT format_type(atttypid, atttypmod), c%1$s::text FROM dbo.types, pg_attribute"
                          + " WHERE attrelid = 'dbo.types'::regclass AND attname = 'c%1$s' ORDER BY id")
                      .formatted(i))) {
            while (rows.next()) {
              assertThat(rows.getString(1))
                  .as(expected.sourceType())
                  .isEqualTo(expected.targetType());
              found.add(rows.getString(2));
            }
          }
          assertThat(found)
              .as(expected.sourceType())
              .containsExactly(expected.text(), null, expected.text(), null);
          if (expected.sourceType().equals("geography")) {
            pipeline.awaitRows(
                "SELECT c" + i + "_srid FROM dbo.types WHERE id = 3", List.of("4326"));
          }
        }
      }
    }
  }

  @Test
  void pagesFindEveryRowWhateverTheKey() {
    Map<String, IntFunction<String>> keys = new LinkedHashMap<>();
    keys.put("uniqueidentifier", i -> "'" + UUID.nameUUIDFromBytes(("" + i).getBytes(UTF_8)) + "'");
    keys.put("varchar(20)", i -> "'" + "-".repeat(i % 3) + (i % 2 == 0 ? "a" : "B") + i + "'");
    keys.put("varchar(20) COLLATE Cyrillic_General_CI_AS", i -> "N'Ж" + i + "'");
    keys.put("nchar(9)", i -> "N'日''" + i + "'");
    keys.put("datetime", i -> "'2020-01-13T00:%02d:%02d.003'".formatted(i / 60, i % 60));
    keys.put("datetime2", i -> "'2020-01-13 00:00:00.%07d'".formatted(i));
    keys.put("time", i -> "'00:00:00.%07d'".formatted(i));
    keys.put("datetimeoffset", i -> "'2020-01-13 00:00:00.%07d +0%d:00'".formatted(i, i % 2));
    keys.put("datetimeoffset(4)", i -> "'2020-01-13 00:00:00.%04d -0%d:00'".formatted(i, i % 2));
    keys.put("date", i -> "'" + LocalDate.of(1580, 1, 15).plusDays(i) + "'");
    keys.put("decimal(30,8)", i -> "100000000000000000000.%08d".formatted(i));
    keys.put("real", i -> i + ".1e0");
    keys.put("binary(2)", "0x%04x"::formatted);
    List<String> types = List.copyOf(keys.keySet());
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      SourceDatabase source = mirror.source();
      for (int t = 0; t < types.size(); t++) {
        source.createTracked("k" + t, "k " + types.get(t) + " PRIMARY KEY, n int");
        insertEach(source, "k" + t, keys.get(types.get(t)));
      }
      source.createTracked("k" + types.size(), "n int, b bit, a int, PRIMARY KEY (b, a DESC, n)");
      source.execute(
          "INSERT INTO k%s (n, b, a) SELECT value, value %% 2, value %% 7 FROM GENERATE_SERIES(1, %s)"
              .formatted(types.size(), ROWS));
      mirror.pipeline().start();

      for (int t = 0; t <= types.size(); t++) {
        mirror
            .pipeline()
            .awaitRows(
                "SELECT count(*), count(DISTINCT n) FROM dbo.k" + t, List.of(ROWS + "|" + ROWS));
        source.execute("DELETE FROM k" + t + " WHERE n > 3");
      }
      for (int t = 0; t <= types.size(); t++) {
        mirror
            .pipeline()
            .awaitRows("SELECT n FROM dbo.k" + t + " ORDER BY n", List.of("1", "2", "3"));
      }
    }
  }

  private static void insertEach(SourceDatabase source, String table, IntFunction<String> key) {
    for (int first = 1; first <= ROWS; first += ROWS / 2) {
      source.execute(
          IntStream.range(first, first + ROWS / 2)
              .mapToObj(i -> "(" + key.apply(i) + ", " + i + ")")
              .collect(joining(", ", "INSERT INTO " + table + " (k, n) VALUES ", "")));
    }
  }

  @Test
  void rowsThatGrowWiderThanAPageExpectedAllArrive() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      mirror.source().createTracked("t", "id int PRIMARY KEY, v varchar(max)");
      mirror
          .source()
          .execute(
              "INSERT INTO t (id) SELECT value FROM GENERATE_SERIES(1, 3000)",
              "UPDATE t SET v = REPLICATE('x', 4000) WHERE id > 1000");
      mirror.pipeline().start();
      mirror
          .pipeline()
          .awaitRows("SELECT count(*), sum(length(v)) FROM dbo.t", List.of("3000|8000000"));
    }
  }

  @Test
  void whatPostgresCannotHoldBreaksTheTableUntilASettingSaysWhatToDo() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      Pipeline pipeline = mirror.pipeline().sourceSetting("time.values", "text");
      SourceDatabase source = mirror.source();
      source.createTracked(
          "t", "k nvarchar(9) PRIMARY KEY, n nvarchar(9), v varchar(9), at datetimeoffset");
      source.execute("INSERT INTO t (k, at) VALUES ('a', '2020-01-01 00:00:00.1234567 +05:30')");
      pipeline
          .start()
          .awaitRows("SELECT at FROM dbo.t", List.of("2020-01-01 00:00:00.1234567 +05:30"));

      source.execute("UPDATE t SET n = N'a' + NCHAR(0) + NCHAR(55357) + N'z', v = CHAR(129)");
      assertThat(pipeline.awaitBroken("dbo.t"))
          .contains("dbo.t.n holds half a surrogate pair", "invalid.text=replace");
      pipeline.sourceSetting("invalid.text", "replace").startSource();
      pipeline.awaitRows("SELECT n, v FROM dbo.t", List.of("a\uFFFD\uFFFDz|\uFFFD"));

      source.execute("INSERT INTO t (k) VALUES (N'b' + NCHAR(0))");
      assertThat(pipeline.awaitBroken("dbo.t"))
          .contains("dbo.t.k holds a NUL character", "could merge two keys");
    }
  }
}
