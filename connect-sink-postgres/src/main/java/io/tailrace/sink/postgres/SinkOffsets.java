package io.tailrace.sink.postgres;

import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.debezium.EventOffsets;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.ProgressStore;
import io.tailrace.sink.postgres.state.StateSchema;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;

/** Reads and changes the offsets that the target keeps, which is the authority on them. */
record SinkOffsets(SinkConfig config) {
  private static final String SETTLED =
      """
      SELECT log, (progress ->> 'nextOffset')::bigint FROM tailrace.progress
      WHERE progress -> 'runs' = '[]'
      UNION ALL
      SELECT topic, 9223372036854775807 FROM tailrace.event_offsets
      WHERE connector = ? AND topic NOT IN (SELECT log FROM tailrace.progress)
      """;

  /**
   * By topic, the offset below which it can hold no frame that the target wants: the one that was
   * set before a run began, or any in a topic of events. Empty if the target cannot tell.
   */
  CompletableFuture<Map<String, Long>> settled() {
    return CompletableFuture.supplyAsync(
        this::readSettled, task -> DaemonThreads.start("tailrace-sink-offsets", task));
  }

  private Map<String, Long> readSettled() {
    Map<String, Long> offsets = new HashMap<>();
    try (Connection target = TargetSession.connect(config.url())) {
      if (StateSchema.isInstalled(target)) {
        Queries.list(
                target, SETTLED, row -> Map.entry(row.getString(1), row.getLong(2)), config.name())
            .forEach(found -> offsets.put(found.getKey(), found.getValue()));
      }
      return offsets;
    } catch (SQLException e) {
      // The session that applies the topic meets the same failure, and reports it.
      return Map.of();
    }
  }

  /** A null offset is a reset, which has the topic read again. */
  void alter(Map<TopicPartition, Long> offsets) {
    Map<String, Long> logs = new HashMap<>();
    offsets.forEach(
        (partition, offset) -> {
          if (partition.partition() == 0) {
            logs.put(partition.topic(), Objects.requireNonNullElse(offset, 0L));
          }
        });
    try (TargetSession session = TargetSession.open(config)) {
      Connection connection = session.connection();
      if (offsets.isEmpty()) {
        // A reset names only the partitions that the consumer group has committed.
        ProgressStore.logs(connection).stream()
            .filter(config::subscribesTo)
            .forEach(log -> logs.put(log, 0L));
      }
      logs.keySet().removeAll(new EventOffsets(connection, config.name()).reset(offsets.keySet()));
      move(connection, logs);
    } catch (SQLException e) {
      throw new ConnectException(
          "The offsets in " + config.url() + " could not be changed: " + e.getMessage(), e);
    }
  }

  /** Acquiring a fence commits, so all are held before the first log moves. */
  private void move(Connection connection, Map<String, Long> logs) throws SQLException {
    Map<ProgressStore, Long> moves = new HashMap<>();
    for (Map.Entry<String, Long> log : logs.entrySet()) {
      WriterFence fence = new WriterFence(log.getKey(), config.shape());
      fence.acquire(connection);
      moves.put(new ProgressStore(connection, fence), log.getValue());
    }
    for (Map.Entry<ProgressStore, Long> move : moves.entrySet()) {
      move.getKey().move(move.getValue());
    }
    connection.commit();
  }
}
