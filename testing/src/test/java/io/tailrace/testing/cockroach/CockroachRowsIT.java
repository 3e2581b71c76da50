package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Pipeline;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every type and every kind of key, through the copy and through the feed. */
class CockroachRowsIT {
  private static final String ODD = "\"Odd schema\".\"it's \"\"a\"\".table?\"";
  private static final List<String> QUERIES =
      List.of(
          "SELECT * FROM mixed",
          "SELECT * FROM backwards",
          "SELECT * FROM sharded",
          "SELECT * FROM priced",
          "SELECT * FROM " + ODD,
          "SELECT crdb_region, id, v FROM regional",
          "SELECT id, v FROM computed");

  @ParameterizedTest
  @MethodSource("io.tailrace.testing.cockroach.Cockroach#all")
  void mirrorsEveryTypeAndKey(Cockroach server) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(server);
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute("SET CLUSTER SETTING kv.rangefeed.enabled = false");
      createTables(source);
      TypeSample.insert(source, 1);
      insertKeys(source, 0, 12);
      pipeline
          .sourceSetting("copy.page.rows", "4")
          .sourceSetting("columns.exclude", "public.computed.secret")
          .start();
      source.awaitSame(pipeline, QUERIES);
      assertThat(source.value("SHOW CLUSTER SETTING kv.rangefeed.enabled")).startsWith("t");

      insertKeys(source, 12, 16);
      source.execute(
          "UPDATE mixed SET b = 'moved' WHERE a = 1 AND b = 'k1'",
          "DELETE FROM mixed WHERE a = 2",
          "DELETE FROM backwards WHERE id > 9",
          "UPDATE sharded SET id = 100 WHERE id = 3",
          "DELETE FROM sharded WHERE id < 2",
          "UPDATE priced SET v = 7",
          "DELETE FROM priced WHERE price > 8",
          "DELETE FROM " + ODD + " WHERE \"$1;\" = 5",
          "UPDATE regional SET v = 9 WHERE id > 5",
          "DELETE FROM regional WHERE id = 1",
          "SET disable_changefeed_replication = true",
          "UPDATE computed SET v = 9",
          "SET disable_changefeed_replication = false");
      TypeSample.insert(source, 3);
      source.awaitSame(pipeline, QUERIES);
      assertSamples(pipeline);
      assertThat(columns(pipeline, "computed", "attname")).doesNotContain("secret");
    }
  }

  private static void createTables(SourceDatabase source) throws SQLException {
    TypeSample.createTable(source);
    source.execute(
        "ALTER DATABASE " + source.name() + " PRIMARY REGION east",
        "CREATE SCHEMA \"Odd schema\"",
        "CREATE TABLE mixed (a INT, b STRING, m mood, PRIMARY KEY (a, b DESC, m))",
        "CREATE TABLE backwards (id INT, raw BYTES, PRIMARY KEY (id DESC, raw DESC))",
        "CREATE TABLE sharded (id INT PRIMARY KEY USING HASH, v INT)",
        "CREATE TABLE priced (price DECIMAL(6,2) PRIMARY KEY, v INT)",
        "CREATE TABLE " + ODD + " (\"$1;\" INT PRIMARY KEY, \"Line\nend\" STRING)",
        "CREATE TABLE regional (id INT PRIMARY KEY, v INT) LOCALITY REGIONAL BY ROW",
        "CREATE TABLE computed (id INT PRIMARY KEY, v INT, secret INT, one INT AS (1) VIRTUAL)");
  }

  private static void insertKeys(SourceDatabase source, int from, int to) throws SQLException {
    for (int i = from; i < to; i++) {
      source.execute(
          "INSERT INTO mixed VALUES (%d, 'k%d', 'sad'), (%1$d, 'k%2$d', 'glad')"
              .formatted(i % 3, i),
          "INSERT INTO backwards VALUES (%d, '\\x%02x')".formatted(i, i),
          "INSERT INTO sharded VALUES (%d, 0)".formatted(i),
          "INSERT INTO priced VALUES (%d.50, 0)".formatted(i),
          "INSERT INTO %s VALUES (%d, '''; DROP TABLE mixed; --')".formatted(ODD, i),
          "INSERT INTO regional (id, v) VALUES (%d, 0)".formatted(i),
          "INSERT INTO computed (id, v, secret) VALUES (%d, 0, 42)".formatted(i));
    }
  }

  private static void assertSamples(Pipeline pipeline) {
    pipeline.awaitRows("SELECT count(*) FROM samples", List.of("4"));
    List<String> types = columns(pipeline, "samples", "format_type(atttypid, atttypmod)");
    assertThat(types.subList(1, types.size()))
        .isEqualTo(TypeSample.ALL.stream().map(TypeSample::postgresType).toList());
    for (int i = 0; i < TypeSample.ALL.size(); i++) {
      TypeSample sample = TypeSample.ALL.get(i);
      String query =
          "SELECT (c%d::text IS NOT DISTINCT FROM CASE WHEN id IN (1, 3) THEN ?::text::%s::text END)::text FROM samples"
              .formatted(i, sample.postgresType());
      assertThat(pipeline.target().query(query, sample.postgresText()))
          .as("%s, copied and streamed", sample)
          .isEqualTo(Collections.nCopies(4, "true"));
    }
  }

  private static List<String> columns(Pipeline pipeline, String table, String what) {
    return pipeline
        .target()
        .query(
            "SELECT %s FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 ORDER BY attnum"
                .formatted(what, table));
  }
}
