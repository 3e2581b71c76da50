package io.tailrace.source.postgres.describe;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.source.postgres.Capture;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ExcludedDefinitionsTest {
  @AutoClose private final TestDatabase database = TestServer.shared().createDatabase();

  @Test
  void noBoundOrDefaultOfWhatIsExcludedReachesTheLog() {
    database.execute(
        """
        CREATE TABLE vault (id int, v text) PARTITION BY LIST (v);
        CREATE TABLE p (id int, pw text) PARTITION BY LIST (id);
        CREATE TABLE p1 PARTITION OF p FOR VALUES IN (4711) PARTITION BY RANGE (id, lower(pw));
        CREATE TABLE p11 PARTITION OF p1 FOR VALUES FROM (4711, 'hush1') TO (4711, 'hush2');
        CREATE TABLE q (id int, pw text) PARTITION BY LIST (pw)
        """);
    try (Capture capture =
        new Capture(database, "tables.exclude=public.vault", "columns.exclude=*.*.pw")) {
      capture.start().await("copy p11").close();
      database.execute(
          "CREATE TABLE q1 PARTITION OF q FOR VALUES IN ('hush3')",
          "CREATE TABLE v1 PARTITION OF vault FOR VALUES IN ('hush4') PARTITION BY LIST (id)",
          "ALTER TABLE vault ALTER v SET DEFAULT 'hush5'");
      capture.start();
      database.execute(
          "CREATE TABLE v2 PARTITION OF vault FOR VALUES IN ('hush6') PARTITION BY LIST (id)");
      capture.awaitCatalogSnapshot();

      assertThat(capture.text()).contains("4711").doesNotContain("hush", "vault");
    }
  }

  /** The catalog is ahead of the stream, so at first these tables pass for selected ones. */
  @Test
  void noChangeOfATableThatWasExcludedUnderAnEarlierNameReachesTheLog() throws SQLException {
    database.execute("CREATE TABLE vault (v text); CREATE TABLE marks (id int PRIMARY KEY)");
    try (Capture capture = new Capture(database, "tables.exclude=*.vault*");
        Connection open = database.connect()) {
      capture.start().await("copy marks").close();
      database.execute(
          "INSERT INTO marks SELECT generate_series(1, 100)",
          "CREATE TABLE vault2 (v text); ALTER TABLE vault2 RENAME TO plain",
          "CREATE TABLE vault3 (v text) PARTITION BY LIST (v); ALTER TABLE vault3 RENAME TO parent",
          "CREATE TABLE child PARTITION OF parent DEFAULT",
          "INSERT INTO plain VALUES ('hush1'); INSERT INTO parent VALUES ('hush2')",
          "INSERT INTO marks VALUES (0)");
      // The database snapshot waits for this one.
      open.setAutoCommit(false);
      Queries.execute(open, "SELECT pg_current_xact_id()");

      capture.start().await("insert marks 0");
      open.rollback();
      capture.awaitCatalogSnapshot();

      assertThat(capture.text()).doesNotContain("hush");
    }
  }
}
