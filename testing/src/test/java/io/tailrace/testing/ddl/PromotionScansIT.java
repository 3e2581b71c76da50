package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Catalogs;
import org.junit.jupiter.api.Test;

/** Once a large staging table has its table's name, the log's session reads none of its rows. */
class PromotionScansIT {
  private static final String SCHEMA =
      """
      CREATE TYPE pair AS (a int, b int); CREATE TYPE area AS ENUM ('north', 'south');
      CREATE TABLE big_plain (
        id int PRIMARY KEY, p pair NOT NULL, filler text NOT NULL CHECK (filler <> ''),
        twice int NOT NULL GENERATED ALWAYS AS (id * 2) STORED);
      CREATE TABLE orders (id int, a area, filler text NOT NULL, PRIMARY KEY (id, a)) PARTITION BY LIST (a);
      CREATE TABLE north PARTITION OF orders FOR VALUES IN ('north') PARTITION BY RANGE (id);
      CREATE TABLE big_north PARTITION OF north FOR VALUES FROM (0) TO (9000);
      CREATE TABLE big_south PARTITION OF orders FOR VALUES IN ('south');
      INSERT INTO big_plain SELECT i, (i, NULL)::pair, repeat('x', 1900) FROM generate_series(1, 2400) i;
      INSERT INTO orders SELECT id, a, filler FROM big_plain, unnest(enum_range(NULL::area)) a""";

  /** Notes each command that reads one of the tables under its final name. */
  private static final String WATCH_SCANS =
      """
      CREATE SCHEMA watch; CREATE TABLE watch.scans (command text);
      CREATE FUNCTION watch.note() RETURNS event_trigger LANGUAGE plpgsql AS $$
      DECLARE seen text := coalesce(sum(pg_stat_get_xact_tuples_returned(oid)), 0) FROM pg_class
        WHERE relname LIKE 'big%' AND relkind = 'r';
      BEGIN
        IF tg_event = 'ddl_command_end' AND seen <> current_setting('watch.seen')
            AND current_query() NOT LIKE '%RENAME TO%' THEN
          INSERT INTO watch.scans VALUES (current_query());
        END IF;
        PERFORM set_config('watch.seen', seen, false);
      END $$;
      CREATE EVENT TRIGGER starts ON ddl_command_start EXECUTE FUNCTION watch.note();
      CREATE EVENT TRIGGER ends ON ddl_command_end EXECUTE FUNCTION watch.note();
      ALTER EVENT TRIGGER starts ENABLE ALWAYS; ALTER EVENT TRIGGER ends ENABLE ALWAYS""";

  @Test
  void notNullsKeysChecksAndBoundsAreProvenBeforehand() {
    try (DirectMirror mirror = new DirectMirror().sinkSetting("ddl.mode", "all")) {
      mirror.source.execute(SCHEMA);
      mirror.target.execute(WATCH_SCANS);
      mirror.start();
      mirror.awaitRows(
          "SELECT count(*) FROM tailrace.table_status WHERE state = 'live' AND name ~ 'big'", "3");
      assertThat(mirror.target.query("TABLE watch.scans")).isEmpty();

      // This one has nothing to go by.
      mirror.source.execute("ALTER TABLE big_plain ADD CHECK (id > 0)");
      mirror.awaitRows("SELECT count(*) FROM watch.scans", "1");
      mirror.target.execute("DROP SCHEMA watch CASCADE");
      mirror.awaitEqual();
      mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));
    }
  }
}
