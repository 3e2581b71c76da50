package io.tailrace.testing.mssql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.Frame;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.mssql.standin.Interference;
import io.tailrace.testing.source.LocalTask;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A table that leaves the login's catalog need not have been dropped. */
class VanishedTablesIT {
  private static final String TABLES =
      "SELECT tablename FROM pg_tables WHERE schemaname = 'dbo' ORDER BY 1";
  private static final String STATES = "SELECT name, state FROM tailrace.table_status ORDER BY 1";
  private static final String SWAP = "DROP TABLE t; EXEC sp_rename 'dbo.tmp_ms_xx_t', 't'";

  @Test
  void aRebuiltTableKeepsItsPlaceOnTheTarget() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      SourceDatabase source = mirror.source();
      Pipeline pipeline = mirror.pipeline();
      source.createTracked("t", "id int PRIMARY KEY, v int, old int");
      source.execute("INSERT INTO t (id, v) VALUES (1, 1)");
      mirror.start();
      pipeline.target().execute("CREATE VIEW mine AS SELECT id, v FROM dbo.t");

      // While the connector is stopped, and with its tracking switched on only later.
      pipeline.haltSource();
      source.execute(replacement(2), SWAP);
      pipeline.resumeSource();
      pipeline.awaitRows(STATES, List.of("dbo.t|waiting"));
      pipeline.haltSource();
      assertThat(pipeline.target().query("TABLE mine")).containsExactly("1|1");
      source.track("t");
      pipeline.resumeSource();
      mirror.awaitEqual();
      assertThat(pipeline.target().query("TABLE mine")).containsExactly("2|2");

      // By a table that has been mirrored under its own name.
      mirror.follow(replacement(3), "ALTER TABLE tmp_ms_xx_t ENABLE CHANGE_TRACKING");
      pipeline.haltSource();
      source.execute(SWAP);
      pipeline.resumeSource();
      mirror.awaitEqual();
      pipeline.haltSource();
      pipeline.resumeSource();
      mirror.follow("INSERT INTO t (id, v) VALUES (4, 4)");
      assertThat(pipeline.target().query("TABLE mine")).containsExactlyInAnyOrder("3|3", "4|4");

      // With a poll between the drop and the new table.
      AtomicInteger polls = new AtomicInteger();
      source.interfere(
          (sql, rows) -> {
            int poll = rows == 0 && sql.contains("DISTINCT t.object_id") ? polls.addAndGet(1) : 0;
            if (poll == 1) {
              source.execute("DROP TABLE t");
            } else if (poll == 2) {
              source.execute(replacement(5), "EXEC sp_rename 'dbo.tmp_ms_xx_t', 't'");
              source.track("t");
            }
          });
      pipeline.awaitRows("TABLE mine", List.of("5|5"));
      source.interfere(Interference.NONE);
      pipeline.awaitRows(STATES, List.of("dbo.t|live"));

      // After its tracking was switched off.
      source.execute("ALTER TABLE t DISABLE CHANGE_TRACKING");
      pipeline.awaitBroken("dbo.t");
      source.execute(replacement(6), SWAP);
      pipeline.awaitRows("SELECT broken_tables FROM tailrace.status", List.of("0"));
      source.track("t");
      pipeline.awaitRows("TABLE mine", List.of("6|6"));
      pipeline.awaitRows(STATES, List.of("dbo.t|live"));
      mirror.follow("INSERT INTO t (id, v) VALUES (7, 7)");
    }
  }

  private static String replacement(int id) {
    return "CREATE TABLE tmp_ms_xx_t (added int, v int, id int PRIMARY KEY);"
        + " INSERT INTO tmp_ms_xx_t (id, v) VALUES (%1$s, %1$s)".formatted(id);
  }

  @Test
  void aTableThatTheLoginCannotSeeOrThatIsExcludedStaysOnTheTarget() {
    try (Mirror mirror = Mirror.of(SourceDatabase.create())) {
      SourceDatabase source = mirror.source();
      Pipeline pipeline = mirror.pipeline();
      source.revoke("SELECT, VIEW CHANGE TRACKING ON SCHEMA::dbo");
      for (String table : List.of("denied", "dropped", "kept", "revoked", "t")) {
        source.createTracked(table, "id int PRIMARY KEY");
        source.grant("SELECT, VIEW CHANGE TRACKING ON " + table);
      }
      source.execute("INSERT INTO t (id) VALUES (1)");
      mirror.start();
      pipeline.target().execute("CREATE VIEW mine AS TABLE dbo.revoked UNION ALL TABLE dbo.denied");

      pipeline.haltSource();
      source.deny("VIEW DEFINITION ON denied");
      pipeline.sourceSetting("tables.exclude", "dbo.kept").startSource();
      source.execute("DROP TABLE kept", "DROP TABLE dropped");
      pipeline.resumeSource();
      pipeline.awaitRows(TABLES, List.of("denied", "kept", "revoked", "t"));

      source.revoke("VIEW DEFINITION");
      source.revoke("SELECT, VIEW CHANGE TRACKING ON revoked");
      pipeline.awaitRows(
          STATES,
          List.of("dbo.denied|broken", "dbo.kept|waiting", "dbo.revoked|broken", "dbo.t|live"));
      source.execute("INSERT INTO revoked (id) VALUES (1)", "INSERT INTO denied (id) VALUES (2)");

      source.grant("VIEW DEFINITION");
      source.grant("SELECT, VIEW CHANGE TRACKING ON revoked");
      source.grant("VIEW DEFINITION ON denied");
      pipeline.awaitRows("TABLE mine ORDER BY 1", List.of("1", "2"));
    }
  }

  @Test
  void aScheduledRunEndsOnlyWhenEachVanishedTableIsAccountedFor() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.createTracked("t", "id int PRIMARY KEY");
      source.createTracked("secret", "id int PRIMARY KEY");
      SourceOffset stored = source.runOnce();
      source.execute(replacement(1), SWAP);
      source.track("t");
      source.deny("VIEW DEFINITION ON secret");
      try (LocalTask task = source.task(Map.of("mode", "once"), stored)) {
        assertThatThrownBy(() -> task.pollUntil(() -> false))
            .hasMessageContainingAll(
                "dbo.secret is not mirrored", "tables.exclude and selection.optional");
      }

      StringBuilder log = new StringBuilder();
      Map<String, String> excluding =
          Map.of(
              "mode", "once", "tables.exclude", "dbo.secret", "selection.optional", "dbo.secret");
      try (LocalTask task = source.task(excluding, stored)) {
        task.onRecord(record -> log.append(Frame.from(record.value()).body()));
        task.pollToOffset(offset -> !offset.notes().get("done").equals(stored.notes().get("done")));
      }
      assertThat(log).as("the old id of t").containsOnlyOnce("\"dropped\"");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "true, another table has taken its name",
    "false, GRANT VIEW DEFINITION ON [dbo].[t]"
  })
  void aRebuiltOrHiddenTableFailsTheTaskIfSoConfigured(boolean rebuilt, String cause) {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.createTracked("t", "id int PRIMARY KEY");
      SourceOffset stored = source.runOnce();
      if (rebuilt) {
        source.execute(replacement(1), SWAP);
      } else {
        source.deny("VIEW DEFINITION ON t");
      }
      try (LocalTask task = source.task(Map.of("on.position.lost", "fail"), stored)) {
        assertThatThrownBy(() -> task.pollUntil(() -> false))
            .hasMessageContaining("dbo.t cannot be followed")
            .hasMessageContaining(cause);
        assertThat(task.offsets())
            .as("a restart must find the same")
            .allMatch(offset -> offset.streaming().equals(stored.streaming()));
      }
    }
  }
}
