package io.tailrace.testing.mssql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Debezium's format, in which only a delete removes a row: a new copy does not. */
class EventsIT {
  private final Downstream downstream = new Downstream();

  @Test
  void everyTypeAndEveryDeleteArrives() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.createTracked("t", "code varchar(9) PRIMARY KEY, v int");
      TypeCase.createTable(source);
      TypeCase.insert(source, 1);
      source.execute("INSERT INTO t (code, v) VALUES ('a', 0), ('b', 0), ('c', 0)");
      try (LocalTask task = source.task(Map.of("output.format", "debezium"))) {
        downstream.await(task, "t", "a|0|a", "b|0|b", "c|0|c");
        task.pollUntilCopied(2);
        TypeCase.insert(source, 3);
        source.execute("UPDATE t SET code = 'A', v = 1 WHERE code = 'a'");
        downstream.await(task, "t", "A|1|a", "b|0|b", "c|0|c");
        source.execute(
            "DELETE FROM t WHERE code = 'b'; ALTER TABLE t ADD n int NOT NULL DEFAULT 7");
        downstream.await(task, "t", "A|1|7|a", "c|0|7|c");
      }
      assertThat(downstream.rows("types")).hasSize(4);
      assertThat(downstream.origins()).containsExactly("sqlserver " + source.name());
    }
  }

  @Test
  void aTruncateStopsTheTaskUntilAResync() {
    try (SourceDatabase source = SourceDatabase.create()) {
      source.createTracked("t", "id int PRIMARY KEY");
      source.execute("INSERT INTO t (id) VALUES (1)");
      SourceOffset stored;
      try (LocalTask task = source.task(Downstream.TRUNCATING)) {
        task.onRecord(downstream);
        stored = task.pollUntilCopied(1);
        source.execute("TRUNCATE TABLE t", "INSERT INTO t (id) VALUES (9)");
        assertThatThrownBy(() -> task.pollUntil(() -> false))
            .hasMessageContaining("it was truncated");
      }
      Map<String, String> resync = new HashMap<>(Downstream.TRUNCATING);
      resync.putAll(Map.of("resync.id", "1", "resync.tables", "dbo.t"));
      try (LocalTask task = source.task(resync, stored)) {
        downstream.await(task, "t", "9");
      }
    }
  }
}
