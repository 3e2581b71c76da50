package io.tailrace.testing.harness;

import io.tailrace.postgres.testing.TestDatabase;
import java.util.List;

/** Where the two ends of a PostgreSQL pipeline stand in the source's WAL. */
public final class Positions {
  private Positions() {}

  /** After every commit so far, even one that has not been flushed. */
  public static String endOfWal(TestDatabase source) {
    return source.queryOne("SELECT pg_current_wal_insert_lsn()");
  }

  public static boolean isAcknowledged(TestDatabase source, String position) {
    return holds(
        source,
        "SELECT confirmed_flush_lsn >= ?::pg_lsn FROM pg_replication_slots"
            + " WHERE database = current_database() AND NOT temporary",
        position);
  }

  public static boolean isApplied(TestDatabase target, String position) {
    return holds(target, "SELECT to_regclass(?) IS NOT NULL", "tailrace.status")
        && holds(
            target,
            "SELECT position::pg_lsn >= ?::pg_lsn AND live_tables > 0"
                + " AND copying_tables + waiting_tables + broken_tables = 0 FROM tailrace.status",
            position);
  }

  /** Waits until all that the source has committed is in the target, and in the stored offset. */
  public static void awaitSettled(Pipeline pipeline) {
    String end = endOfWal(pipeline.source());
    pipeline.await("the target has " + end, () -> isApplied(pipeline.target(), end));
    pipeline.await("the slot has passed " + end, () -> isAcknowledged(pipeline.source(), end));
  }

  private static boolean holds(TestDatabase database, String query, String parameter) {
    return database.query(query, parameter).equals(List.of("t"));
  }
}
