package io.tailrace.testing.debezium;

import static io.tailrace.testing.debezium.EventPipelines.awaitSame;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.source.postgres.PostgresSourceTask;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import io.tailrace.testing.source.Downstream;
import io.tailrace.testing.source.LocalTask;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A snapshot in Debezium's format that is written meanwhile, and whose task crashes twice. */
class InterruptedEventsIT {
  private static final int ROWS = 400;

  @AutoClose final Pipeline pipeline = Pipeline.postgres();
  private final TestDatabase source = pipeline.source();
  private final Downstream downstream = new Downstream();
  private final List<SourceRecord> events = new ArrayList<>();
  private final List<SourceOffset> offsets = new ArrayList<>();
  private int read;

  /**
   * A key that changes after the snapshot would lose its large value, so none does in the last run.
   */
  @Test
  void largeValuesAndChangedKeysArriveAndDeletedRowsStayGone() {
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int, pad text, body text)",
        "ALTER TABLE t ALTER pad SET STORAGE PLAIN, ALTER body SET STORAGE EXTERNAL",
        "INSERT INTO t SELECT id, 0, repeat('p', 1500), repeat(md5(id::text), 80)"
            + (" FROM generate_series(1, " + ROWS + ") id"),
        "ANALYZE t");
    SourceOffset stored = null;
    for (int round = 0; round < 2; round++) {
      int crashAt = ROWS * 3 * (round + 1) / 10;
      try (LocalTask task = start(stored, crashAt)) {
        task.pollUntil(() -> read >= crashAt - ROWS / 5);
        source.execute(
            "UPDATE t SET n = n + 1 WHERE id % 11 = 0", "DELETE FROM t WHERE id % 23 = " + round);
        task.pollUntil(() -> read >= crashAt);
      }
      stored = offsets.get(offsets.size() - 1);
      assertThat(stored.snapshots()).hasSize(1);
      source.execute(
          "UPDATE t SET id = id + 1000 WHERE id % 13 = " + round,
          "UPDATE t SET n = n + 1 WHERE id % 7 = 0",
          "UPDATE t SET id = -id WHERE id > 1000 AND id % 2 = 0",
          "DELETE FROM t WHERE id % 17 = " + round);
    }
    try (LocalTask task = start(stored, Integer.MAX_VALUE)) {
      task.pollUntilCopied(1);
    }

    assertThat(downstream.rows("t"))
        .isEqualTo(source.query("SELECT * FROM t").stream().sorted().toList());
    assertThat(read).isLessThan(ROWS * 13 / 10);
    Records.sendEvents(pipeline.topic(), events);
    pipeline.startSink();
    awaitSame(pipeline, "SELECT id, n, md5(body) FROM t ORDER BY id");
  }

  /** Kafka takes no record after so many rows of the snapshot. */
  private LocalTask start(@Nullable SourceOffset from, int crashAt) {
    Map<String, String> settings = new HashMap<>(source.connectionConfig());
    settings.put("output.format", "debezium");
    settings.put("slot.name", source.name());
    settings.put("copy.max.bytes.per.second", "400000");
    LocalTask task = new LocalTask(new PostgresSourceTask(), settings, from);
    task.onRecord(
        record -> {
          if (read < crashAt) {
            take(record);
          }
        });
    return task;
  }

  private void take(SourceRecord record) {
    offsets.add(SourceOffset.fromMap(record.sourceOffset()));
    if (record.topic().equals("local.public.t")) {
      events.add(record);
      downstream.accept(record);
      read += record.value() instanceof Struct event && event.get("op").equals("r") ? 1 : 0;
    }
  }
}
