package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.source.cockroach.CockroachSourceConnector;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the connector refuses, before it starts and while it runs. */
class CockroachValidationIT {
  private static final String SERVERS = "io.tailrace.testing.cockroach.Cockroach#all";
  private static final String RANGEFEEDS = "SET CLUSTER SETTING kv.rangefeed.enabled = ";

  @Test
  void namesAServerThatIsNotCockroach() {
    assertThat(errors(Servers.sources().database("postgres").connectionConfig()))
        .singleElement()
        .asString()
        .contains("is not CockroachDB but PostgreSQL");
  }

  @Test
  void keepsThePasswordOutOfAUrlsError() {
    assertThat(errors(Map.of("connection.url", "postgresql://u:hunter2@host:port/db")))
        .singleElement()
        .asString()
        .contains("connection.url")
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @MethodSource(SERVERS)
  void refusesTablesThatCannotBeRight(Cockroach server) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(server)) {
      source.execute(
          RANGEFEEDS + true,
          "CREATE TABLE good (id INT PRIMARY KEY, words TSVECTOR)",
          "CREATE TABLE keyless (v INT)",
          "CREATE TABLE collated (k STRING COLLATE de PRIMARY KEY)",
          "CREATE TABLE split (id INT PRIMARY KEY, v INT, FAMILY a (id), FAMILY b (v))");
      Map<String, String> config = source.config();

      assertThat(errorsFor(config, "keyless"))
          .contains(
              "rowid", "ALTER TABLE \"public\".\"keyless\" ALTER PRIMARY KEY USING COLUMNS (");
      assertThat(errorsFor(config, "collated")).contains("public.collated", "k is collated");
      assertThat(errorsFor(config, "split")).contains("split", "several column families");
      assertThat(errorsFor(config, "good")).contains("words", "TSVECTOR", "columns.exclude");
      config.put("columns.exclude", "public.good.id, public.good.words");
      assertThat(errorsFor(config, "good")).contains("key column id is excluded");
      config.put("columns.exclude", "public.good.words");
      assertThat(errorsFor(config, "good")).isEmpty();
    }
  }

  @ParameterizedTest
  @MethodSource(SERVERS)
  void namesWhatAnAdminHasToDoAndThenRunsWithNoMore(Cockroach server) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(server)) {
      String user = source.name() + "_reader";
      String viewer = source.name() + "_viewer";
      source.execute(
          RANGEFEEDS + false,
          "CREATE USER " + user,
          "CREATE USER " + viewer,
          "GRANT SYSTEM VIEWCLUSTERSETTING TO " + viewer,
          "CREATE TABLE t (id INT PRIMARY KEY)",
          "INSERT INTO t VALUES (1)",
          "GRANT SELECT, CHANGEFEED ON TABLE t TO " + viewer);
      Map<String, String> config = source.config();

      assertThat(errors(config)).as("an admin's task turns rangefeeds on").isEmpty();
      assertThat(source.value("SHOW CLUSTER SETTING kv.rangefeed.enabled")).startsWith("f");
      config.put("connection.user", viewer);
      assertThat(errorsFor(config, "t")).contains(RANGEFEEDS + true);

      config.put("connection.user", user);
      String grant = "GRANT SELECT, CHANGEFEED ON TABLE \"public\".\"t\" TO \"" + user + '"';
      assertThat(errorsFor(config, "t")).contains("needs SELECT and CHANGEFEED").endsWith(grant);
      source.execute("GRANT SELECT ON TABLE t TO " + user);
      assertThat(errorsFor(config, "t")).as("found by a trial feed").contains(RANGEFEEDS + true);
      source.execute(RANGEFEEDS + true);
      assertThat(errorsFor(config, "t"))
          .as("SELECT alone is enough for some servers")
          .matches(errors -> errors.isEmpty() || errors.endsWith(grant));
      source.execute(grant);
      assertThat(errorsFor(config, "t")).isEmpty();

      config.remove("tables.include");
      try (Pipeline pipeline = Pipeline.from(config).start()) {
        source.awaitSameTables(pipeline, "t");
        source.execute("CREATE TABLE late (v INT NOT NULL)", "INSERT INTO t VALUES (2)");
        source.awaitSameTables(pipeline, "t");
        source.execute(
            "INSERT INTO late VALUES (1)",
            "ALTER TABLE late ALTER PRIMARY KEY USING COLUMNS (v)",
            "GRANT SELECT, CHANGEFEED ON TABLE late TO " + user);
        source.awaitSameTables(pipeline, "late");
      }
    }
  }

  @Test
  void refusesAnExclusionThatMatchesNothing() throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.all().get(0))) {
      source.execute(
          RANGEFEEDS + true,
          "CREATE TABLE t (id INT PRIMARY KEY, pin INT)",
          "CREATE TABLE keyless (v INT)");
      Map<String, String> config = source.config();
      config.put("topic.prefix", "checked");
      config.put("tables.include", "public.t, public.typo");
      config.put("tables.exclude", "public.keyless, old.*");
      config.put("columns.exclude", "public.t.pin, *.*.pni");
      assertThat(new CockroachSourceConnector().check(config).all())
          .extracting(found -> found.error() + " " + found.message().split(" in ", 2)[0])
          .containsExactly("true 'old.*'", "true '*.*.pni'", "false 'public.typo'");
    }
  }

  private static String errorsFor(Map<String, String> config, String table) {
    config.put("tables.include", "public." + table);
    return String.join("\n", errors(config));
  }

  private static List<String> errors(Map<String, String> config) {
    Map<String, String> whole = new HashMap<>(config);
    whole.put("topic.prefix", "checked");
    return new CockroachSourceConnector()
        .validate(whole).configValues().stream()
            .flatMap(value -> value.errorMessages().stream())
            .toList();
  }
}
