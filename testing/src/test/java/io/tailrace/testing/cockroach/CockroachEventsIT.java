package io.tailrace.testing.cockroach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.source.cockroach.CockroachSourceTask;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Debezium's format, in which only a delete removes a row: a new copy does not. */
class CockroachEventsIT {
  private static final Map<String, String> DEBEZIUM = Map.of("output.format", "debezium");

  private final Downstream downstream = new Downstream();
  private final SourceDatabase source;

  CockroachEventsIT() throws SQLException {
    source = new SourceDatabase(Cockroach.all().get(0));
    source.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, v INT)",
        "INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)");
  }

  @AfterEach
  void close() throws SQLException {
    source.close();
  }

  @Test
  void everyTypeAndEveryDeleteArrives() throws SQLException {
    TypeSample.createTable(source);
    TypeSample.insert(source, 1);
    try (LocalTask task = task(DEBEZIUM, null)) {
      downstream.await(task, "t", "1|0", "2|0", "3|0");
      task.pollUntilCopied(2);
      TypeSample.insert(source, 3);
      source.execute("UPDATE t SET id = 4, v = 1 WHERE id = 1");
      downstream.await(task, "t", "2|0", "3|0", "4|1");
      source.execute("DELETE FROM t WHERE id = 2", "ALTER TABLE t ADD COLUMN n INT DEFAULT 7");
      downstream.await(task, "t", "3|0|7", "4|1|7");
    }
    assertThat(downstream.rows("samples")).hasSize(4);
    assertThat(downstream.origins()).containsExactly("cockroachdb " + source.name());
  }

  @Test
  void aRowThatIsDeletedWhileItsCopyIsInterruptedGoes() throws SQLException {
    SourceOffset duringTheCopy;
    try (LocalTask task = task(DEBEZIUM, null)) {
      downstream.await(task, "t", "1|0", "2|0", "3|0");
      duringTheCopy =
          task.offsets().stream()
              .filter(offset -> offset.finished().isEmpty())
              .reduce((earlier, later) -> later)
              .orElseThrow();
    }
    source.execute("DELETE FROM t WHERE id = 2");
    try (LocalTask task = task(DEBEZIUM, duringTheCopy)) {
      downstream.await(task, "t", "1|0", "3|0");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void lostHistoryStopsTheTaskUntilAResync(boolean truncated) throws SQLException {
    SourceOffset stored;
    try (LocalTask task = task(Downstream.TRUNCATING, null)) {
      task.onRecord(downstream);
      stored = task.pollUntilCopied(1);
    }
    source.execute(truncated ? "TRUNCATE t" : "DELETE FROM t", "INSERT INTO t VALUES (9, 9)");
    if (!truncated) {
      source.collectGarbage("t");
    }
    try (LocalTask task = task(Downstream.TRUNCATING, stored)) {
      assertThatThrownBy(() -> task.pollUntil(() -> false))
          .hasMessageContaining(truncated ? "was truncated" : "gc.ttlseconds")
          .hasMessageContaining("tailrace resync");
    }
    Map<String, String> resync = new HashMap<>(Downstream.TRUNCATING);
    resync.put("resync.id", "1");
    try (LocalTask task = task(resync, stored)) {
      downstream.await(task, "t", "9|9");
    }
  }

  private LocalTask task(Map<String, String> settings, @Nullable SourceOffset from) {
    Map<String, String> config = source.config();
    config.putAll(settings);
    return new LocalTask(new CockroachSourceTask(), config, from);
  }
}
