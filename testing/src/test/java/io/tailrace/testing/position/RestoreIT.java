package io.tailrace.testing.position;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.OwnServer;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A restore that only the WAL's content reveals: the same timeline, a sound slot and no checkpoint.
 */
class RestoreIT {
  @Test
  void aRestoredSourceIsFoundOutWithoutALedger(@TempDir Path folder) throws IOException {
    try (OwnServer server = new OwnServer(folder.resolve("source"), Map.of());
        Pipeline pipeline =
            Pipeline.postgres(
                Servers.worker(), server.createDatabase(), Servers.targets().createDatabase())) {
      TestDatabase source = pipeline.source();
      source.execute(
          "CREATE ROLE cdc LOGIN REPLICATION; GRANT CREATE ON DATABASE "
              + source.name()
              + " TO cdc",
          "CREATE TABLE t (id int PRIMARY KEY); ALTER TABLE t OWNER TO cdc");
      pipeline.sourceSetting("connection.user", "cdc").start().awaitEqual();
      server.backUpTo(folder.resolve("backup"));
      source.execute("INSERT INTO t VALUES (1)");
      Positions.awaitSettled(pipeline);
      pipeline.haltSource();

      server.restoreFrom(folder.resolve("backup"));
      source.execute("SELECT pg_switch_wal()", "INSERT INTO t VALUES (2)");
      pipeline.resumeSource();
      assertThat(pipeline.awaitFailure(pipeline.sourceName()))
          .contains("position is lost", "restored to a state before");
      assertThat(pipeline.target().query("TABLE t")).isEqualTo(List.of("1"));

      Commands.resync(0, pipeline);
      Pipeline.patiently().untilAsserted(() -> Databases.assertEqual(source, pipeline.target()));
    }
  }
}
