package io.tailrace.testing.cockroach;

import static io.tailrace.testing.harness.Pipeline.patiently;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.tailrace.testing.source.LocalTask;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A task that is stopped leaves no thread and no connection behind. */
class CockroachStopIT {
  private static final String SERVERS = "io.tailrace.testing.cockroach.Cockroach#all";
  private static final String TABLE = "CREATE TABLE t (id INT PRIMARY KEY, v STRING)";

  private final Set<Thread> earlierReaders = feedReaders();

  @ParameterizedTest
  @MethodSource(SERVERS)
  void whileTheFeedIsIdle(Cockroach server) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(server)) {
      source.execute(TABLE);
      String user = source.createReader("t");
      LocalTask task = source.taskAs(user);
      try (task) {
        task.pollUntilCopied(1);
        patiently()
            .until(() -> !task.threads().isEmpty() && readsAFeed() && sessions(source, user) > 0);
      }
      awaitNothingLeft(task, source, user);
    }
  }

  @ParameterizedTest
  @MethodSource(SERVERS)
  void duringABlockedHandOver(Cockroach server) throws SQLException {
    try (SourceDatabase source = new SourceDatabase(server)) {
      source.execute(TABLE);
      String user = source.createReader("t");
      LocalTask task = source.taskAs(user);
      try (task) {
        task.pollUntilCopied(1);
        source.execute(
            IntStream.range(0, 4000)
                .mapToObj(id -> "(%d, '%s')".formatted(id, "x".repeat(1000)))
                .collect(joining(", ", "INSERT INTO t VALUES ", "")));
        patiently().until(task::waitsForThePoll);
      }
      awaitNothingLeft(task, source, user);
    }
  }

  private void awaitNothingLeft(LocalTask task, SourceDatabase source, String user) {
    patiently().until(() -> task.threads().isEmpty() && !readsAFeed());
    patiently().until(() -> sessions(source, user) == 0);
  }

  private boolean readsAFeed() {
    return !earlierReaders.containsAll(feedReaders());
  }

  private static Set<Thread> feedReaders() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().equals("tailrace-changefeed"))
        .collect(toSet());
  }

  private static int sessions(SourceDatabase source, String user) throws SQLException {
    return Integer.parseInt(
        source.value("SELECT count(*) FROM [SHOW SESSIONS] WHERE user_name = '" + user + "'"));
  }
}
