package io.tailrace.sink.postgres.schema;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.sink.postgres.state.StateSchema;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

class MissingObjectFinderTest {
  private static final int TABLES = 500;

  /** The rows that a plan has looked at and thrown away. */
  private static final String DISCARDED =
      """
      SELECT coalesce(sum(value::numeric * (node ->> 'Actual Loops')::numeric), 0)::bigint
      FROM jsonb_path_query(?::jsonb, 'strict $.**') node,
        jsonb_each_text(CASE jsonb_typeof(node) WHEN 'object' THEN node END)
      WHERE key LIKE 'Rows Removed by%'""";

  /** The sink searches every few seconds, also while its own tables' statistics are missing. */
  @Test
  void theSearchForDroppedTablesIsLinearInTables() throws SQLException {
    try (TestDatabase target = TestServer.shared().createDatabase();
        Connection connection = target.connect()) {
      connection.setAutoCommit(false);
      StateSchema.install(connection);
      target.execute(
          """
          DO $$ BEGIN FOR i IN 1..%d LOOP
            EXECUTE 'CREATE TABLE t' || i || ' ()';
            INSERT INTO tailrace.objects VALUES ('shop', i, 1, 'table', 'public', 't' || i, '');
            INSERT INTO tailrace.owned_tables VALUES ('shop', ('t' || i)::regclass);
            INSERT INTO tailrace.table_states VALUES ('shop', i, 't' || i, 'live', NULL, 0);
          END LOOP; END $$"""
              .formatted(TABLES),
          "DROP TABLE t7");

      String explain = "EXPLAIN (ANALYZE, FORMAT JSON) " + MissingObjectFinder.LOST;
      String plan = Queries.text(connection, explain, "shop", "shop");

      assertThat(Long.parseLong(Queries.text(connection, DISCARDED, plan))).isLessThan(20 * TABLES);
      assertThat(MissingObjectFinder.tables(connection, "shop")).containsOnlyKeys("7");
    }
  }
}
