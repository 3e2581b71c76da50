package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.Queries;
import io.tailrace.testing.harness.Catalogs;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** The deferred end of a large partitioned table's snapshot, from a real source. */
class LargeSnapshotEndIT {
  private static final String SCHEMA =
      """
      CREATE EXTENSION pg_trgm;
      CREATE TYPE state AS ENUM ('open');
      CREATE TABLE customers (id serial PRIMARY KEY);
      CREATE TABLE orders (
        id int PRIMARY KEY, customer int NOT NULL REFERENCES customers DEFERRABLE, code text, filler text,
        state state, UNIQUE (id, code), UNIQUE (code, id) INCLUDE (state)) PARTITION BY RANGE (id);
      CREATE TABLE early PARTITION OF orders FOR VALUES FROM (0) TO (2000);
      CREATE TABLE late PARTITION OF orders DEFAULT;
      CREATE INDEX ON orders (lower(code)) WHERE customer > 0 AND state = 'open';
      CREATE INDEX ON early USING gin (code gin_trgm_ops);
      CREATE UNIQUE INDEX ON late (code) WITH (fillfactor = 70);
      INSERT INTO customers DEFAULT VALUES;
      INSERT INTO orders SELECT i, 1, 'c' || i, repeat('x', 1900) FROM generate_series(1, 4000) i""";

  /** Makes each index build on a staging table wait for an advisory lock. */
  private static final String WATCH_BUILDS =
      """
      CREATE SCHEMA watch;
      CREATE FUNCTION watch.hold() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
        IF current_query() LIKE 'CREATE %INDEX % ON "tailrace"."copy%' THEN
          PERFORM pg_advisory_xact_lock(1);
        END IF; END $$;
      CREATE EVENT TRIGGER hold ON ddl_command_start EXECUTE FUNCTION watch.hold();
      ALTER EVENT TRIGGER hold ENABLE ALWAYS""";

  private static final String WAITING =
      "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
  private static final String NOT_LIVE =
      "SELECT name FROM tailrace.table_status WHERE state <> 'live' ORDER BY 1";

  /** The partitions' indexes that were built after the first partition got its primary key. */
  private static final String INDEXES_BUILT_LAST =
      """
      SELECT indexrelid::regclass FROM pg_index WHERE indrelid IN ('early'::regclass, 'late'::regclass)
        AND indexrelid > (SELECT min(oid) FROM pg_constraint WHERE conname IN ('early_pkey', 'late_pkey'))""";

  @Test
  void indexesAndRowsArePreparedWhileTheReferencedTableChanges() throws SQLException {
    try (DirectMirror mirror = new DirectMirror().sinkSetting("ddl.mode", "all");
        Connection blocker = mirror.target.connect()) {
      mirror.source.execute(SCHEMA);
      mirror.target.execute(WATCH_BUILDS);
      blocker.setAutoCommit(false);

      Queries.execute(blocker, "SELECT pg_advisory_xact_lock(1)");
      mirror.start();
      changeWhileBlocked(mirror, 2);
      blocker.rollback();
      mirror.awaitRows(NOT_LIVE);
      mirror.target.execute("DROP SCHEMA watch CASCADE");
      assertEqual(mirror);
      assertThat(mirror.target.query(INDEXES_BUILT_LAST)).isEmpty();

      Queries.execute(blocker, "LOCK late IN SHARE MODE");
      mirror.resync("public.early,public.late");
      changeWhileBlocked(mirror, 3);
      blocker.rollback();
      mirror.awaitRows(NOT_LIVE);
      assertEqual(mirror);
    }
  }

  /**
   * The staged rows reference a customer that is gone by the time their foreign key is built. None
   * of the DDL has to wait for the end.
   */
  private static void changeWhileBlocked(DirectMirror mirror, int customer) {
    mirror.awaitRows(WAITING, "t");
    mirror.source.execute(
        """
        ALTER TYPE state ADD VALUE 'v%1$d';
        ALTER TABLE customers ADD v%1$d int;
        CREATE VIEW v%1$d AS TABLE customers"""
            .formatted(customer));
    mirror.source.execute(
        """
        INSERT INTO customers DEFAULT VALUES;
        UPDATE orders SET customer = %1$d;
        UPDATE orders SET id = 5000 + id WHERE id = %1$d;
        DELETE FROM customers WHERE id < %1$d"""
            .formatted(customer));
    mirror.awaitRows("SELECT id FROM customers", "" + customer);
    mirror.awaitRows("SELECT last_value FROM customers_id_seq", "" + customer);
    assertThat(mirror.target.query(NOT_LIVE)).containsExactly("public.early", "public.late");
  }

  private static void assertEqual(DirectMirror mirror) {
    mirror.awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));
  }
}
