package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.testing.cockroach.standin.Quirk;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.source.LocalTask;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A catalog that trails the tables, or leaves out some that are there. */
class CockroachCatalogIT {
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT)";

  @Test
  void aCachedCatalogMislabelsNoValue() throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.standInOfVersion("26.1.0"));
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute(TABLE);
      pipeline
          .sourceSetting("connection.user", source.createReader("t"))
          .sourceSetting("snapshot.mode", "schema-only")
          .start();
      source.awaitSameTables(pipeline, "t");

      source.execute(
          "ALTER TABLE t RENAME COLUMN a TO was_a",
          "ALTER TABLE t RENAME COLUMN b TO a",
          "ALTER TABLE t RENAME COLUMN was_a TO b",
          "INSERT INTO t (id, a, b) VALUES (1, 10, 20)");
      source.awaitSameTables(pipeline, "t");
    }
  }

  @Test
  void aCacheThatTheUserCannotKnowOfOnlyDelaysARename() throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.standIn());
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute(
          TABLE, "SET CLUSTER SETTING sql.catalog.allow_leased_descriptors.enabled = true");
      pipeline.sourceSetting("connection.user", source.createReader("t")).start();
      source.awaitSameTables(pipeline, "t");

      source.execute("ALTER TABLE t RENAME COLUMN a TO c", "INSERT INTO t VALUES (1, 10, 20)");
      source.awaitSameTables(pipeline, "t");
    }
  }

  @Test
  void aTruncateCopiesNoNamesake() throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.standIn())) {
      source.execute(TABLE, "CREATE SCHEMA other", "CREATE TABLE other.t (id INT PRIMARY KEY)");
      try (LocalTask task = source.taskAs("root")) {
        task.pollUntilCopied(2);
        int before = task.offsets().size();
        source.execute("TRUNCATE t");
        task.pollToOffset(offset -> offset.finished().size() < 2);
        task.pollUntilCopied(2);
        List<SourceOffset> since = task.offsets().subList(before, task.offsets().size());
        assertThat(since).noneMatch(offset -> offset.finished().isEmpty());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTableIsNotDroppedForAnImport(boolean stopped) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.standIn(Quirk.CATALOG_IGNORES_TIME));
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute(TABLE, "INSERT INTO t VALUES (1, 1, 1)");
      pipeline.start();
      source.awaitSameTables(pipeline, "t");

      if (stopped) {
        pipeline.haltSource();
      }
      source.execute(
          "IMPORT INTO t CSV DATA ('userfile:///rows.csv') WITH DETACHED",
          "CREATE TABLE later (id INT PRIMARY KEY)");
      pipeline.resumeSource();
      source.awaitSameTables(pipeline, "later");
      assertThat(pipeline.target().query("SELECT id FROM t")).containsExactly("1");
      source.execute("CANCEL ALL IMPORT JOBS", "INSERT INTO t VALUES (2, 2, 2)");
      source.awaitSameTables(pipeline, "t");
    }
  }

  @Test
  void aTableWhoseGrantsAreRevokedIsBrokenAlsoAfterARestart() throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.standIn());
        Pipeline pipeline = Pipeline.from(source.config())) {
      source.execute(TABLE, "INSERT INTO t VALUES (1, 1, 1)");
      String user = source.createReader("t");
      pipeline.sourceSetting("connection.user", user).start();
      source.awaitSameTables(pipeline, "t");

      source.execute(
          "REVOKE CONNECT ON DATABASE " + source.name() + " FROM public",
          "REVOKE ALL ON TABLE t FROM " + user);
      String remedy = "GRANT SELECT, CHANGEFEED ON TABLE \"public\".\"t\" TO \"" + user + '"';
      assertThat(pipeline.awaitBroken("public.t")).contains(remedy);
      pipeline.haltSource();
      source.execute(
          "CREATE TABLE later (id INT PRIMARY KEY)",
          "GRANT SELECT, CHANGEFEED ON TABLE later TO " + user);
      pipeline.resumeSource();
      source.awaitSameTables(pipeline, "later");
      assertThat(pipeline.awaitBroken("public.t")).contains(remedy);
      assertThat(pipeline.target().query("SELECT id FROM t")).containsExactly("1");

      source.execute(remedy, "INSERT INTO t VALUES (2, 2, 2)");

      source.awaitSameTables(pipeline, "t");
    }
  }
}
