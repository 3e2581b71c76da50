package io.tailrace.testing.benchmark;

import io.tailrace.postgres.testing.TestDatabase;
import java.util.List;

/** One pipeline under measurement. */
record Lane(TestDatabase source, TestDatabase target, Engine engine) implements AutoCloseable {
  /** Does now the housekeeping that would otherwise fall into somebody's measurement. */
  void settle() {
    for (TestDatabase database : List.of(source, target)) {
      // Statistics of a table that is about to be filled would mislead the planner.
      List<String> filled =
          database.query(
              "SELECT 'VACUUM ANALYZE ' || relid::regclass FROM pg_stat_user_tables"
                  + " WHERE schemaname = 'public' AND pg_relation_size(relid) > 1000000");
      database.execute(filled.toArray(String[]::new));
      database.execute("CHECKPOINT");
    }
  }

  @Override
  public void close() {
    try (source;
        target) {
      engine.close();
    }
  }
}
