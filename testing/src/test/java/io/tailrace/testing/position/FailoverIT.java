package io.tailrace.testing.position;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.OwnServer;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailoverIT {
  private static final String STANDBY =
      """
      primary_conninfo = 'host=127.0.0.1 port=%d user=postgres dbname=postgres'
      primary_slot_name = 'standby'
      hot_standby_feedback = on
      sync_replication_slots = on
      """;
  private static final String SYNCED =
      "SELECT FROM pg_replication_slots WHERE synced AND NOT temporary";

  /** A copy would write the row anew. */
  private static final String FIRST_ROW_VERSION = "SELECT xmin FROM event WHERE id = 0";

  @Test
  void theSlotSurvivesAPromotionAndNothingIsCopiedAgain(@TempDir Path folder) throws IOException {
    String version = Servers.sources().database("postgres").queryOne("SHOW server_version_num");
    assumeTrue(Integer.parseInt(version) >= 170000, "failover slots need PostgreSQL 17");

    try (OwnServer primary = new OwnServer(folder.resolve("primary"), Map.of())) {
      TestDatabase before = primary.createDatabase();
      before.execute("CREATE TABLE event (id int)", "INSERT INTO event VALUES (0)");
      try (OwnServer standby = standbyOf(primary, before, folder.resolve("standby"))) {
        TestDatabase after = new TestDatabase(standby.port(), before.name());
        try (Pipeline pipeline =
            Pipeline.postgres(Servers.worker(), after, Servers.targets().createDatabase())) {
          assertThatThrownBy(pipeline::startSource).hasMessageContaining("URL of its primary");
          pipeline.sourceSetting(
              "connection.url",
              "jdbc:postgresql://127.0.0.1:%d,127.0.0.1:%d/%s"
                  .formatted(primary.port(), standby.port(), before.name()));
          pipeline.start().awaitEqual(before);
          String copied = pipeline.target().queryOne(FIRST_ROW_VERSION);
          awaitSyncedSlot(pipeline, before, after);

          before.execute("INSERT INTO event SELECT generate_series(1, 100)");
          pipeline.awaitEqual(before);
          primary.crash();
          after.execute("SELECT pg_promote()", "INSERT INTO event VALUES (101)");

          pipeline.awaitEqual();
          Positions.awaitSettled(pipeline);
          assertThat(pipeline.target().query("SELECT count(*) FROM event")).containsExactly("102");
          assertThat(pipeline.target().queryOne(FIRST_ROW_VERSION)).isEqualTo(copied);
        }
      }
    }
  }

  private static OwnServer standbyOf(OwnServer primary, TestDatabase database, Path folder)
      throws IOException {
    primary.backUpTo(folder);
    database.execute(
        "SELECT pg_create_physical_replication_slot('standby', true)",
        "ALTER SYSTEM SET synchronized_standby_slots = 'standby'",
        "SELECT pg_reload_conf()");
    Files.createFile(folder.resolve("standby.signal"));
    Files.writeString(folder.resolve("postgresql.auto.conf"), STANDBY.formatted(primary.port()));
    return new OwnServer(folder, Map.of());
  }

  /** The standby keeps a slot only once that has moved, which takes activity on the primary. */
  private static void awaitSyncedSlot(
      Pipeline pipeline, TestDatabase primary, TestDatabase standby) {
    pipeline.await(
        "the standby has the slot",
        () -> {
          primary.execute("SELECT pg_log_standby_snapshot()");
          return standby.query(SYNCED).equals(List.of(""));
        });
  }
}
