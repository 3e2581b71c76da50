package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.CommandRun;
import io.tailrace.testing.harness.Servers;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CockroachCommandIT {
  @Test
  void mirrorTakesACockroachSource(@TempDir Path folder) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(Cockroach.all().get(0));
        TestDatabase target = Servers.targets().createDatabase()) {
      source.execute("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)");
      try (CommandRun mirror = CommandRun.start(folder, "mirror", source.url(), target.uri())) {
        mirror.awaitAsserted(
            () -> assertThat(target.query("SELECT to_regclass('t')::text")).containsExactly("t"));
        source.execute("UPDATE t SET id = 3 WHERE id = 1");
        mirror.awaitAsserted(
            () -> assertThat(target.query("SELECT id FROM t")).containsExactlyInAnyOrder("2", "3"));
        mirror.pressCtrlC();
        mirror.awaitExit(130);
      }
    }
  }
}
