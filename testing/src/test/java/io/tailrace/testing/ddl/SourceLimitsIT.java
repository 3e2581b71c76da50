package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.PostgresSourceTask;
import io.tailrace.testing.harness.Catalogs;
import io.tailrace.testing.harness.OwnServer;
import io.tailrace.testing.harness.Servers;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourceLimitsIT {
  @Test
  void aRoleWithTooFewConnectionsIsNamed() {
    String role = Servers.uniqueName("limited");
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute(
          "CREATE ROLE " + role + " LOGIN REPLICATION IN ROLE postgres CONNECTION LIMIT 1",
          "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      mirror.sourceSetting("connection.user", role).sourceSetting("fault.timeout.ms", "0").start();

      assertThat(mirror.awaitFailure()).contains(role, "ALTER ROLE ... CONNECTION LIMIT");

      mirror.source.execute("ALTER ROLE " + role + " CONNECTION LIMIT 20");
      mirror.restartSource();
      mirror.awaitEqual();
    }
  }

  @Test
  void aServerWithTooFewWalSendersIsNamed(@TempDir Path folder) throws IOException {
    Map<String, String> server = new HashMap<>(Map.of("max_wal_senders", "1"));
    try (OwnServer own = new OwnServer(folder.resolve("data"), server)) {
      TestDatabase source = own.createDatabase();
      source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      Map<String, String> settings = new HashMap<>(source.connectionConfig());
      settings.putAll(Map.of("output.format", "debezium", "fault.timeout.ms", "0"));
      try (LocalTask task = new LocalTask(new PostgresSourceTask(), settings, null)) {
        assertThatThrownBy(() -> task.pollUntilCopied(1))
            .hasMessageContaining("Raise max_wal_senders");
      }

      server.put("max_wal_senders", "4");
      own.crash();
      own.start();
      try (LocalTask task = new LocalTask(new PostgresSourceTask(), settings, null)) {
        new Downstream().await(task, "t", "1");
      }
    }
  }

  @Test
  void theSequencesOfAFirstCatalogAreNotLockedAllAtOnce() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute(
          "DO $$ BEGIN FOR i IN 1..250 LOOP EXECUTE 'CREATE SEQUENCE s' || i; END LOOP; END $$",
          "CREATE TABLE t (id serial PRIMARY KEY); INSERT INTO t DEFAULT VALUES");
      mirror.start().awaitEqual();

      mirror.await(() -> Catalogs.assertEqual(mirror.source, mirror.target, "tables"));
      assertThat(
              mirror.target.query(
                  "SELECT count(*) FROM pg_sequence GROUP BY xmin::text HAVING count(*) > 200"))
          .isEmpty();
    }
  }

  @Test
  void aLogThatOnlyAReplacedTaskWritesIsNamed() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute("CREATE TABLE t (n int); INSERT INTO t VALUES (1)");
      mirror.sinkSetting("fault.timeout.ms", "0").start().awaitEqual();
      mirror.restartSource();
      mirror.awaitEqual();
      mirror.stopSource();
      mirror.resendFirstFrame();

      assertThat(mirror.awaitFailure()).contains("a later one has replaced", "tailrace resync");

      mirror.source.execute("UPDATE t SET n = 2");
      mirror.resync("");
      mirror.sinkSetting("fault.timeout.ms", "60000").restartSink();
      mirror.awaitEqual();
    }
  }

  @Test
  void anOffsetOfALaterReleaseCanBeReset() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute("CREATE TABLE t (n int); INSERT INTO t VALUES (1)");
      mirror.start().awaitEqual();
      mirror.stopSource();
      Map<String, Object> later = new HashMap<>(mirror.offset());
      later.put("format", 99L);
      mirror.store(later);
      mirror.restartSource();

      assertThat(mirror.awaitFailure()).contains("format 99", "reset the connector's offsets");

      mirror.source.execute("UPDATE t SET n = 2");
      mirror.store(null);
      mirror.restartSource();
      mirror.awaitEqual();
    }
  }
}
