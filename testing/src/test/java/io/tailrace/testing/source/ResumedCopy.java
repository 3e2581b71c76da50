package io.tailrace.testing.source;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.Frame;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Records;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * The copy of a table {@code t (id, n, pad)} that is written meanwhile, and whose task crashes
 * twice. Each time the stored offset lags behind the log, so the sink gets some rows again.
 */
public final class ResumedCopy {
  /** It cuts the table into some twenty chunks, and leaves time to write between them. */
  private static final Map<String, String> RATE = Map.of("copy.max.bytes.per.second", "400000");

  private static final int ROWS = 4000;
  private static final int ROWS_PER_INSERT = 100;

  private final InterruptedCopy.Database source;
  private final BiFunction<Map<String, String>, @Nullable SourceOffset, LocalTask> tasks;
  private final List<Frame> log = new ArrayList<>();
  private final List<Entry.SnapshotChunk> chunks = new ArrayList<>();

  /** The offsets of the frames that end a chunk. */
  private final List<SourceOffset> offsets = new ArrayList<>();

  private int writes;

  /** Fills the table. */
  public ResumedCopy(
      InterruptedCopy.Database source,
      BiFunction<Map<String, String>, @Nullable SourceOffset, LocalTask> tasks)
      throws SQLException {
    this.source = source;
    this.tasks = tasks;
    for (int first = 1; first <= ROWS; first += ROWS_PER_INSERT) {
      source.execute(
          IntStream.range(first, first + ROWS_PER_INSERT)
              .mapToObj(id -> "(%s, 0, '%s')".formatted(10 * id, "x".repeat(250)))
              .collect(joining(", ", "INSERT INTO t (id, n, pad) VALUES ", "")));
    }
  }

  /** Starts the pipeline's sink on the log of all three tasks. */
  public void deliverTo(Pipeline pipeline) throws SQLException {
    SourceOffset stored = null;
    for (int crashAt : List.of(ROWS * 4 / 10, ROWS * 8 / 10)) {
      try (LocalTask task = start(stored, crashAt)) {
        task.pollUntil(() -> rowsRead() >= crashAt - ROWS / 5);
        write();
        task.pollUntil(() -> rowsRead() >= crashAt);
      }
      stored = offsets.get(offsets.size() - 2);
      write();
    }
    try (LocalTask task = start(stored, Long.MAX_VALUE)) {
      task.pollUntilCopied(1);
    }

    assertThat(chunks)
        .map(chunk -> chunk.id().snapshot())
        .containsOnly(chunks.get(0).id().snapshot());
    assertThat(rowsRead()).isBetween(ROWS + 50L, ROWS * 13L / 10);
    assertThat(chunks.get(chunks.size() / 2).fraction()).isBetween(0.3, 0.7);
    Records.sendFrames(pipeline.topic(), log);
    Records.CONVERTER.forEach(pipeline::sinkSetting);
    pipeline.startSink();
  }

  /** Kafka takes no frame after the one with which so many rows have been read. */
  private LocalTask start(@Nullable SourceOffset from, long crashAt) {
    LocalTask task = tasks.apply(RATE, from);
    EntryReader reader = new EntryReader();
    task.onRecord(
        record -> {
          if (rowsRead() < crashAt) {
            take(record, reader);
          }
        });
    return task;
  }

  private void take(SourceRecord record, EntryReader reader) {
    Frame frame = Frame.from(record.value());
    log.add(frame);
    int before = chunks.size();
    reader.add(frame.body());
    for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
      if (entry instanceof Entry.SnapshotChunk chunk) {
        chunks.add(chunk);
      }
    }
    if (chunks.size() > before) {
      offsets.add(SourceOffset.fromMap(record.sourceOffset()));
    }
  }

  private long rowsRead() {
    return chunks.stream().mapToLong(Entry.SnapshotChunk::rows).sum();
  }

  /** Changes rows all over the table, and moves some past the cursor in both directions. */
  private void write() throws SQLException {
    writes++;
    for (int id = 10 * writes; id < 10 * ROWS; id += 10 * ROWS / 5) {
      source.execute("UPDATE t SET n = n + 1 WHERE id > %s AND id < %s".formatted(id, id + 3000));
      source.execute("DELETE FROM t WHERE id = " + (id + 100));
      source.execute("UPDATE t SET id = %s WHERE id = %s".formatted(10 * ROWS - id + 1, id));
    }
  }
}
