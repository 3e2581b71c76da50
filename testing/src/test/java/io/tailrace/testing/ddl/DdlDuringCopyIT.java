package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.testing.harness.Catalogs;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test finds the first copy of a table half done, and waiting for its frames to be taken. */
class DdlDuringCopyIT {
  private final DirectMirror mirror = new DirectMirror();
  private final Warnings warnings = new Warnings();

  @BeforeEach
  void createTables() {
    mirror.source.execute(
        BigTable.create("big"),
        "ALTER TABLE big ADD twice int GENERATED ALWAYS AS (n * 2) STORED",
        "CREATE TABLE bystander (id int PRIMARY KEY); INSERT INTO bystander VALUES (1)");
  }

  @AfterEach
  void close() {
    try (warnings;
        mirror) {
      assertThat(mirror.copies()).containsOnlyOnce("bystander");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAddedColumnArrivesByTheStreamAndADroppedOneIsLeftOut(boolean exact) {
    if (exact) {
      mirror.source.execute(
          "ALTER TABLE big ALTER n SET NOT NULL, ADD UNIQUE (id, n)",
          "ALTER TABLE big REPLICA IDENTITY USING INDEX big_id_n_key");
    }
    migrate(
        """
        ALTER TABLE big ADD added timestamptz NOT NULL DEFAULT now(), DROP spare;
        ALTER TABLE big RENAME n TO m;
        UPDATE big SET id = -id, m = 0, added = '2020-01-01' WHERE id % 1000 = 0;
        ALTER TABLE big RENAME TO large;
        CREATE INDEX ON large (m)""");

    assertThat(mirror.copies()).containsOnlyOnce("big").doesNotContain("large");
    assertThat(layouts())
        .containsOnly(List.of("id", "n", "filler", "spare"), List.of("id", "n", "filler"));
    assertThat(warnings.text()).contains("public.big changed while it was copied");
  }

  @Test
  void aTableWithNoneOfItsColumnsLeftIsCopiedAfresh() {
    migrate(
        "ALTER TABLE big ADD fresh int DEFAULT 7, DROP id, DROP n CASCADE, DROP filler, DROP spare");

    assertThat(layouts()).contains(List.of("fresh"));
    assertThat(warnings.text()).contains("source schema changed during the snapshot");
  }

  @Test
  void aColumnThatWasComputedFromADroppedOneKeepsItsValues() {
    migrate("ALTER TABLE big ALTER twice DROP EXPRESSION; ALTER TABLE big DROP n");
  }

  @Test
  void aTypeMayComeAndGoBeforeTheCopyHasHeardOfIt() {
    migrate(
        """
        CREATE TYPE mood AS ENUM ('calm'); ALTER TABLE big ADD mood mood;
        UPDATE big SET mood = 'calm' WHERE id = 1;
        ALTER TABLE big DROP mood; DROP TYPE mood""");
  }

  @Test
  void changesThatWentByADroppedColumnStillArrive() {
    migrate(
        """
        ALTER TABLE big DROP CONSTRAINT big_pkey;
        DELETE FROM big WHERE id = 12000;
        ALTER TABLE big DROP spare""");
  }

  @Test
  void aTableThatIsDroppedLeavesNothingBehind() {
    migrate("DROP TABLE big; CREATE TABLE big (fresh int); INSERT INTO big VALUES (1)");

    assertThat(mirror.target.query("SELECT FROM pg_class WHERE relname ~ '^copy_'")).isEmpty();
  }

  @Test
  void aTableThatIsRewrittenIsCopiedAfresh() {
    migrate("ALTER TABLE big ALTER filler TYPE int USING length(filler) + id");

    assertThat(mirror.copies()).filteredOn("big"::equals).hasSizeGreaterThan(1);
  }

  /** The copy cannot go on meanwhile, so the commands time out if it keeps its lock. */
  private void migrate(String commands) {
    mirror.start().await(() -> assertThat(layouts()).isNotEmpty());
    mirror.source.execute("SET lock_timeout = '15s'", commands);
    mirror.awaitEqual();
    mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "tables"));
  }

  /** The columns of the big table's copied rows. */
  private List<List<String>> layouts() {
    return mirror.entries(Entry.SnapshotRows.class).stream()
        .map(rows -> rows.layout().names())
        .filter(names -> names.contains("filler") || names.contains("fresh"))
        .toList();
  }
}
