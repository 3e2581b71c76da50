package io.tailrace.testing.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.PostgresSourceTask;
import io.tailrace.testing.harness.Servers;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.util.HashMap;
import java.util.Map;
import javax.management.MalformedObjectNameException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whether a source begins with a copy, as its format and its snapshot mode decide. */
class FirstEventsIT {
  @AutoClose final TestDatabase source = Servers.sources().createDatabase();

  @BeforeEach
  void createTables() {
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, 'a'), (2, 'b')",
        "CREATE TABLE other (id int PRIMARY KEY); INSERT INTO other VALUES (1)");
  }

  @ParameterizedTest
  @CsvSource({"log, debezium", "debezium, log"})
  void anotherFormatCopiesEveryTableAgain(String before, String after)
      throws MalformedObjectNameException {
    SourceOffset copied;
    try (LocalTask task = start(before, "initial", null)) {
      copied = task.pollUntilCopied(2);
    }
    try (LocalTask task = start(after, "initial", copied)) {
      task.pollUntilCopied(2);
      assertThat(task.metrics().getCopiedRows()).isEqualTo(3);
    }
  }

  @Test
  void neverSendsOnlyChangesAlsoAfterARestart() throws MalformedObjectNameException {
    Downstream downstream = new Downstream();
    SourceOffset stored;
    try (LocalTask task = start("debezium", "never", null)) {
      task.onRecord(downstream);
      task.pollUntilCopied(2);
      source.execute("UPDATE t SET note = 'B' WHERE id = 2");
      downstream.await(task, "t", "2|B");
      stored = task.pollUntilCopied(2);
    }
    source.execute("INSERT INTO t VALUES (3, 'c')");
    try (LocalTask task = start("debezium", "never", stored)) {
      downstream.await(task, "t", "2|B", "3|c");
      task.pollUntilCopied(2);
      assertThat(task.metrics().getCopiedRows()).isZero();
    }
    assertThat(downstream.rows("other")).isEmpty();
  }

  private LocalTask start(String format, String mode, @Nullable SourceOffset from) {
    Map<String, String> settings = new HashMap<>(source.connectionConfig());
    settings.putAll(
        Map.of("output.format", format, "snapshot.mode", mode, "slot.name", source.name()));
    return new LocalTask(new PostgresSourceTask(), settings, from);
  }
}
