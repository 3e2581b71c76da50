package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.testing.harness.Catalogs;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Schemas that come and go at once. {@code -Dtables=5000} makes the large one larger. */
class WholeSchemaIT {
  private static final int TABLES = Integer.getInteger("tables", 100);

  @Test
  void manyTablesArriveWithTheirSequencesAndIndexes() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute(
          IntStream.range(0, TABLES)
              .mapToObj(
                  """
                  CREATE TABLE t%1$d (id serial PRIMARY KEY, note text NOT NULL);
                  CREATE INDEX ON t%1$d (note); INSERT INTO t%1$d (note) VALUES ('a')"""
                      ::formatted)
              .toArray(String[]::new));

      mirror.start();

      mirror.awaitRows(
          "SELECT count(*) FROM pg_class WHERE relname ~ '_note_idx$'", String.valueOf(TABLES));
      mirror.awaitEqual();
      mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "tables"));
    }
  }

  @Test
  void manyPartitionsComeAndGoInOneQueryWithoutACopy() {
    int partitions = TABLES / 5;
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute("CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id)");
      mirror.start().awaitEqual();

      for (String step :
          List.of(
              "CREATE TABLE p# PARTITION OF p FOR VALUES IN (#); INSERT INTO p VALUES (#)",
              "ALTER TABLE p DETACH PARTITION p#",
              "ALTER TABLE p ATTACH PARTITION p# FOR VALUES IN (#, -#)")) {
        mirror.source.execute(
            IntStream.rangeClosed(1, partitions)
                .mapToObj(i -> step.replace("#", "" + i))
                .collect(Collectors.joining("; ", "DO $$ BEGIN EXECUTE '", "'; END $$")));
        mirror.awaitStream();
      }

      mirror.awaitEqual();
      mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "tables"));
      assertThat(mirror.copies()).containsOnly("mark");
      assertThat(
              mirror.entries(Entry.Describe.class).stream()
                  .flatMap(it -> it.descriptions().stream()))
          .hasSizeLessThan(10 * partitions);
    }
  }

  @Test
  void aSchemaThatIsResetAndMigratedAgainHasOnlyItsNewRows() {
    String migration =
        """
        CREATE EXTENSION citext;
        CREATE TYPE state AS ENUM ('new');
        CREATE TABLE parent (id serial PRIMARY KEY, name citext UNIQUE, state state DEFAULT 'new');
        CREATE TABLE child (parent int REFERENCES parent) PARTITION BY HASH (parent);
        CREATE TABLE child_0 PARTITION OF child FOR VALUES WITH (MODULUS 1, REMAINDER 0);
        CREATE VIEW names AS SELECT name FROM parent;
        INSERT INTO parent (name) VALUES (random()); INSERT INTO child VALUES (1)""";
    try (DirectMirror mirror = new DirectMirror().sinkSetting("ddl.mode", "all")) {
      mirror.source.execute(migration);
      mirror.start().awaitEqual();

      mirror.source.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public", migration);

      mirror.awaitEqual();
      mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "all"));
    }
  }
}
