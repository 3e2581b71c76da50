package io.tailrace.source.postgres.describe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import io.tailrace.source.postgres.ddl.watch.CatalogSnapshot;
import io.tailrace.source.postgres.ddl.watch.RetakeLimit;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ConcurrentRenameCheckTest {
  private static final String TABLES =
      """
      CREATE SCHEMA far; CREATE TABLE far.referenced (id int PRIMARY KEY);
      CREATE TABLE near (id int PRIMARY KEY);
      CREATE TYPE mood AS ENUM ('sad'); CREATE TYPE tone AS ENUM ('low'); CREATE TYPE pair AS (x int);
      CREATE DOMAIN feeling AS mood DEFAULT 'sad';
      CREATE FUNCTION one() RETURNS int IMMUTABLE RETURN 1;
      CREATE FUNCTION callee() RETURNS int IMMUTABLE RETURN 1;
      CREATE FUNCTION caller() RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN callee(); END';
      CREATE TABLE by_callee (n int CHECK (n > caller()));
      CREATE TABLE renamed (id int PRIMARY KEY); CREATE TABLE by_table (id int REFERENCES renamed);
      CREATE SEQUENCE counter; CREATE COLLATION plain FROM "C";
      CREATE TABLE swapped (a int, b int); CREATE UNIQUE INDEX ON swapped (a);
      CREATE TABLE there_and_back (a int CHECK (a > 0));
      CREATE TABLE by_schema (id int REFERENCES far.referenced);
      CREATE TABLE by_key (id int REFERENCES near);
      CREATE TABLE by_label (f feeling);
      CREATE TABLE by_type (t text DEFAULT 'low'::tone);
      CREATE TABLE by_attribute (p pair CHECK ((p).x > 0));
      CREATE TABLE by_function (n int DEFAULT one());
      CREATE TABLE by_sequence (n int DEFAULT nextval('counter'));
      CREATE TABLE by_collation (t text COLLATE plain);
      CREATE TABLE untouched (id int PRIMARY KEY, k int REFERENCES untouched);
      CREATE TABLE rolled_back (a int CHECK (a > 0));
      CREATE TABLE renamed_before (a int CHECK (a > 0)); ALTER TABLE renamed_before RENAME a TO b
      """;

  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  @Test
  void aSnapshotLeavesOutWhatItCouldOnlyDescribeInNewerNames() throws SQLException {
    database.execute(TABLES);
    try (Capture capture = new Capture(database);
        Connection connection = database.connect()) {
      capture.start().close();
      DescriptionReader reader =
          new DescriptionReader(capture.settings().catalog(), ExpressionAllowlist.read(connection));
      List<String> tables =
          database.query("SELECT relid FROM pg_stat_user_tables WHERE schemaname <> 'tailrace'");
      List<Description> described =
          DescriptionReader.consistently(
              connection,
              () -> {
                assertThat(names(reader.readCoherent(connection, tables))).hasSameSizeAs(tables);
                database.execute(
                    "ALTER TABLE swapped RENAME a TO c; ALTER TABLE swapped RENAME b TO a; ALTER TABLE swapped RENAME c TO b",
                    "ALTER TABLE there_and_back RENAME a TO b",
                    "ALTER TABLE there_and_back RENAME b TO a",
                    "ALTER SCHEMA far RENAME TO farther",
                    "DO $$ BEGIN ALTER TABLE near RENAME id TO key; EXCEPTION WHEN others THEN RAISE; END $$",
                    "ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'",
                    "ALTER TYPE tone RENAME TO pitch",
                    "ALTER TYPE pair RENAME ATTRIBUTE x TO y",
                    "ALTER FUNCTION one RENAME TO uno",
                    "ALTER FUNCTION callee COST 5",
                    "ALTER TABLE renamed RENAME TO otherwise",
                    "GRANT SELECT ON untouched TO PUBLIC",
                    "ALTER SEQUENCE counter RENAME TO tally",
                    "ALTER COLLATION plain RENAME TO simple",
                    "BEGIN; ALTER TABLE rolled_back RENAME a TO b; ROLLBACK");
                return reader.readCoherent(connection, tables);
              });
      assertThat(names(described))
          .containsExactlyInAnyOrder("untouched", "rolled_back", "renamed_before");
      assertThat(described)
          .extracting(Description::id)
          .doesNotContain(database.queryOne("SELECT 'swapped_a_idx'::regclass::oid"));
    }
  }

  @Test
  void aCatalogSnapshotThatARenameOvertookIsTakenAgainButNotForEver() throws SQLException {
    database.execute("CREATE TABLE t (c0 int PRIMARY KEY)");
    try (Capture capture = new Capture(database);
        Connection connection = database.connect()) {
      capture.start().close();
      DescriptionReader reader =
          new DescriptionReader(capture.settings().catalog(), ExpressionAllowlist.read(connection));
      RetakeLimit retakes = new RetakeLimit();
      List<Boolean> taken = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        String meanwhile =
            i == 0 ? "TRUNCATE t" : "ALTER TABLE t RENAME c%d TO c%d".formatted(i - 1, i);
        Queries.Work<Boolean> look =
            () -> {
              Queries.execute(connection, "SELECT 1");
              database.execute(meanwhile);
              CatalogSnapshot overtaken = CatalogSnapshot.take(connection, reader);
              return catchThrowable(() -> retakes.check(overtaken, connection)) == null;
            };
        taken.add(DescriptionReader.consistently(connection, look));
      }
      assertThat(taken).containsExactly(true, false, false, false, false, false, true, false);
    }
  }

  @Test
  void aFailureIsALostRaceOnlyIfTheCatalogHasMoved() throws SQLException {
    database.execute(
        "CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int PRIMARY KEY); ALTER TABLE t ADD m mood DEFAULT 'sad'");
    try (Capture capture = new Capture(database);
        Connection connection = database.connect()) {
      capture.start().close();
      DescriptionReader reader =
          new DescriptionReader(capture.settings().catalog(), ExpressionAllowlist.read(connection));
      List<String> table = database.query("SELECT 't'::regclass::oid");
      Queries.Work<DescriptionSet> overtaken =
          () -> {
            reader.read(connection, table);
            // Stands in for the instant in which a session sees half of a DROP TYPE.
            database.execute("DELETE FROM pg_enum");
            return reader.read(connection, table);
          };
      assertThat(catchThrowable(() -> DescriptionReader.consistently(connection, overtaken)))
          .isInstanceOfSatisfying(
              SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("40001"));
      assertThat(catchThrowable(() -> DescriptionReader.consistently(connection, overtaken)))
          .isInstanceOfSatisfying(
              SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("22P03"));
    }
  }

  private static List<String> names(List<Description> descriptions) {
    return descriptions.stream()
        .filter(Table.class::isInstance)
        .map(table -> ((Table) table).name())
        .toList();
  }
}
