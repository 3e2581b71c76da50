package io.tailrace.testing.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.PostgresSourceTask;
import io.tailrace.testing.ddl.DirectMirror;
import io.tailrace.testing.harness.Servers;
import io.tailrace.testing.source.LocalTask;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The PostgreSQL source's events, as a reader that keeps the last one of each key has them. */
class SourceEventsIT {
  @AutoClose final TestDatabase source = Servers.sources().createDatabase();
  private final Map<String, String> settings = new HashMap<>(source.connectionConfig());
  private final List<String> events = new ArrayList<>();
  private final Set<String> keys = new HashSet<>();

  @Test
  void aRowHasOneKeyInTheCopyInTheStreamAndBehindTheCatalog() {
    source.execute(
        "CREATE TABLE whole (id int PRIMARY KEY, n int); ALTER TABLE whole REPLICA IDENTITY FULL",
        "CREATE TABLE indexed (id int PRIMARY KEY, code text NOT NULL UNIQUE, n int)",
        "ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_code_key",
        "INSERT INTO whole VALUES (1); INSERT INTO indexed VALUES (2, 'b')");
    SourceOffset copied;
    try (LocalTask task = start(null)) {
      copied = task.pollUntilCopied(2);
    }
    source.execute(
        "UPDATE whole SET n = 1", "ALTER TABLE whole ADD later int", "UPDATE indexed SET n = 1");
    try (LocalTask task = start(copied)) {
      task.pollUntil(() -> events.size() >= 4);
    }
    assertThat(events)
        .containsExactlyInAnyOrder(
            "r Struct{id=1}", "u Struct{id=1}", "r Struct{code=b}", "u Struct{code=b}");
  }

  /** The table is larger than what the task reads ahead, and a lock then holds the copy up. */
  @Test
  void rowsThatGoDuringACopyStayGoneThroughARestart() throws SQLException {
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, body text); ALTER TABLE t ALTER body SET STORAGE PLAIN",
        "INSERT INTO t SELECT id, repeat('x', 8000) FROM generate_series(1, 4000) id");
    SourceOffset interrupted;
    try (Connection locker = source.connect();
        LocalTask task = start(null)) {
      task.pollUntil(() -> !keys.isEmpty());
      source.execute("DELETE FROM t WHERE id % 2 = 0");
      Position deleted = Position.parse(source.queryOne("SELECT pg_current_wal_flush_lsn()"));
      Queries.execute(locker, "BEGIN; LOCK TABLE t");
      interrupted = task.pollToOffset(offset -> !deleted.isAfter(offset.position()));
    }
    assertThat(interrupted.finished()).isEmpty();
    try (LocalTask task = start(interrupted)) {
      task.pollUntilCopied(1);
    }
    assertThat(keys).isEqualTo(Set.copyOf(source.query("SELECT 'Struct{id=' || id || '}' FROM t")));
  }

  @Test
  void aTableWithAKeyThatTheFormatCannotHoldCanBeExcluded() {
    source.execute(
        "CREATE TABLE odd (id numeric PRIMARY KEY); CREATE TABLE t (id int PRIMARY KEY)");
    SourceOffset copied;
    try (LocalTask task = start(null)) {
      copied = task.pollUntilCopied(2);
      source.execute("INSERT INTO odd VALUES ('NaN'); INSERT INTO t VALUES (1)");
      assertThatThrownBy(() -> task.pollUntil(() -> false))
          .hasMessageContainingAll("public.odd.id", "Exclude the table");
    }

    settings.put("tables.exclude", "public.odd");
    try (LocalTask task = start(copied)) {
      task.pollUntil(() -> !events.isEmpty());
    }
    assertThat(events).containsExactly("c Struct{id=1}");
  }

  @Test
  void aKeyThatTheFormatCannotHoldGoesIntoALog() {
    try (DirectMirror mirror = new DirectMirror()) {
      mirror.source.execute(
          "CREATE TABLE odd (id numeric PRIMARY KEY); INSERT INTO odd VALUES ('NaN')");
      Map<String, String> asEvents = new HashMap<>(mirror.sourceConfig());
      asEvents.putAll(Map.of("output.format", "debezium", "slot.name", mirror.source.name()));
      try (LocalTask task = new LocalTask(new PostgresSourceTask(), asEvents, null)) {
        assertThatThrownBy(() -> task.pollUntil(() -> false))
            .hasMessageContaining("output.format=log with a new topic.prefix");
      }
      mirror.sourceSetting("output.format", "log").start().awaitEqual();
    }
  }

  private LocalTask start(@Nullable SourceOffset from) {
    settings.putAll(Map.of("output.format", "debezium", "slot.name", source.name()));
    LocalTask task = new LocalTask(new PostgresSourceTask(), settings, from);
    task.onRecord(this::read);
    return task;
  }

  private void read(SourceRecord record) {
    if (record.topic().startsWith("local.public.") && record.value() instanceof Struct value) {
      String key = String.valueOf(record.key());
      events.add(value.get("op") + " " + key);
      if (value.get("after") == null) {
        keys.remove(key);
      } else {
        keys.add(key);
      }
    }
  }
}
