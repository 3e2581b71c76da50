package io.tailrace.testing.stop;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Databases;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whatever holds a task up is still there while its threads and sessions are counted. */
class StopIT {
  /** Connect's {@code task.shutdown.graceful.timeout.ms}. */
  private static final Duration LIMIT = Duration.ofSeconds(5);

  private final TestDatabase source = Servers.sources().createDatabase();
  private final TestDatabase target = Servers.targets().createDatabase();

  @AfterEach
  void dropDatabases() {
    source.close();
    target.close();
  }

  @Test
  void whileIdle() {
    assertStops(mirroring());
  }

  @Test
  void whileTheServerDoesNotAnswerTheLogin() throws IOException {
    try (ServerSocket mute = new ServerSocket(0, 2, InetAddress.getLoopbackAddress())) {
      TestDatabase nobody = new TestDatabase(mute.getLocalPort(), "nobody");
      Tasks tasks = new Tasks(nobody, nobody);
      try (Socket one = mute.accept();
          Socket other = mute.accept()) {
        assertStops(tasks);
        for (Socket client : List.of(one, other)) {
          client.setSoTimeout(1000);
          assertThat(client.getInputStream().readAllBytes()).hasSizeLessThan(1000);
        }
      }
    }
  }

  @Test
  void betweenRetries() throws IOException {
    try (ServerSocket failing = new ServerSocket(0, 2, InetAddress.getLoopbackAddress())) {
      TestDatabase nobody = new TestDatabase(failing.getLocalPort(), "nobody");
      Tasks tasks = new Tasks(nobody, nobody);
      for (int attempt = 0; attempt < 6; attempt++) {
        failing.accept().close();
      }
      assertStops(tasks);
    }
  }

  @Test
  void whileTheSlotWaitsForAnOpenTransaction() throws SQLException {
    try (Connection open = holding(source, "SELECT pg_current_xact_id()")) {
      Tasks tasks = new Tasks(source, target);
      tasks.carryUntil(() -> waitsForALock(source));
      assertStops(tasks);
    }
  }

  @Test
  void whileTheSinkWaitsForALock() throws SQLException {
    Tasks tasks = mirroring();
    try (Connection open = holding(target, "LOCK TABLE item")) {
      source.execute("INSERT INTO item VALUES (1)");
      tasks.carryUntil(() -> waitsForALock(target));
      assertStops(tasks);
    }
  }

  @Test
  void whileKafkaTakesNothingOfACopy() {
    source.execute("CREATE TABLE item (id int, body text)", fill());
    assertStops(blockedByKafka(new Tasks(source, target)));
  }

  @Test
  void whileKafkaTakesNothingOfALargeTransaction() {
    Tasks tasks = mirroring();
    source.execute(fill());
    assertStops(blockedByKafka(tasks));
  }

  private Tasks mirroring() {
    source.execute("CREATE TABLE item (id int PRIMARY KEY, body text)");
    Tasks tasks = new Tasks(source, target);
    tasks.carryUntil(() -> Databases.differences(source, target).isEmpty());
    return tasks;
  }

  private static String fill() {
    return "INSERT INTO item SELECT i, repeat('x', 1000) FROM generate_series(1, 12000) i";
  }

  private static Tasks blockedByKafka(Tasks tasks) {
    Pipeline.patiently()
        .untilAsserted(
            () ->
                assertThat(tasks.threads())
                    .anyMatch(
                        stack -> stack.contains("Object.wait") && stack.contains("Outbox.send")));
    return tasks;
  }

  private static Connection holding(TestDatabase database, String command) throws SQLException {
    Connection connection = database.connect();
    connection.setAutoCommit(false);
    try (Statement statement = connection.createStatement()) {
      statement.execute(command);
    }
    return connection;
  }

  private static boolean waitsForALock(TestDatabase database) {
    return sessions(database).stream().anyMatch(session -> session.startsWith("Lock|"));
  }

  private static List<String> sessions(TestDatabase database) {
    return database.query(
        "SELECT wait_event_type, query FROM pg_stat_activity"
            + " WHERE datname = current_database() AND application_name LIKE 'tailrace%'");
  }

  private void assertStops(Tasks tasks) {
    assertThat(tasks.threads()).isNotEmpty();
    long start = System.nanoTime();
    tasks.stop();
    Duration left = LIMIT.minusNanos(System.nanoTime() - start);
    assertThat(left).isPositive();
    Pipeline.patiently()
        .atMost(left)
        .untilAsserted(
            () -> {
              assertThat(tasks.threads()).isEmpty();
              assertThat(sessions(source)).isEmpty();
              assertThat(sessions(target)).isEmpty();
            });
  }
}
