package io.tailrace.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class SessionsTest {
  private static TestDatabase db;
  private static ConnectionUrl url;

  @BeforeAll
  static void createDatabase() {
    db = TestServer.shared().createDatabase();
    url = ConnectionUrl.parse(db.uri());
    for (String setting :
        List.of(
            "datestyle = 'SQL, DMY'",
            "intervalstyle = iso_8601",
            "bytea_output = escape",
            "extra_float_digits = -5",
            "array_nulls = off",
            "statement_timeout = '1h'")) {
      db.execute("ALTER DATABASE " + db.name() + " SET " + setting);
    }
  }

  @Test
  void valuesReadTheSameWhateverTheDatabasesSettings() throws SQLException {
    String query =
        "SELECT concat_ws('|', timestamptz '2024-02-03 04:05+01', interval '1 day', bytea 'a', 0.1::float8 + 0.2, ('{NULL}'::text[])[1] IS NULL, current_setting('statement_timeout'), current_setting('search_path'))";
    for (Map<String, String> extra : List.of(Map.<String, String>of(), Sessions.REPLICATION)) {
      try (Connection connection = Sessions.open(url, "test", extra)) {
        assertThat(Queries.texts(connection, query))
            .containsExactly(
                "2024-02-03 03:05:00+00|1 day|\\x61|0.30000000000000004|t|0|pg_catalog, pg_temp");
      }
    }
  }

  @Test
  void namesAndLiteralsStayData() throws SQLException {
    String odd = "a\"b'c\\; --\n?";
    try (Connection connection = Sessions.open(url, "test")) {
      assertThat(
              Queries.list(
                  connection,
                  "SELECT " + Quote.literal(odd) + " AS " + Quote.name(odd),
                  row -> row.getMetaData().getColumnLabel(1) + row.getString(1)))
          .containsExactly(odd + odd);
    }
  }

  @Test
  void silenceIsTransientAndABadStatementIsNot() throws SQLException {
    try (Connection connection = Sessions.open(url, "test")) {
      assertThatThrownBy(() -> Queries.execute(connection, "SELECT 1 / 0"))
          .isInstanceOfSatisfying(
              SQLException.class, e -> assertThat(SqlStates.isTransient(e)).isFalse());
      Sessions.tolerateSilence(connection, Duration.ofMillis(50));
      assertThatThrownBy(() -> Queries.execute(connection, "SELECT pg_sleep(30)"))
          .isInstanceOfSatisfying(
              SQLException.class, e -> assertThat(SqlStates.isTransient(e)).isTrue());
    }
    assertThat(SqlStates.isTransient(new SQLException("raised in the client"))).isFalse();
  }
}
