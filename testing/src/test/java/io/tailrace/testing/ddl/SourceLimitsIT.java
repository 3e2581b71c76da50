package io.tailrace.testing.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Servers;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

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
