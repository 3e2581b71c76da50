package io.tailrace.sink.postgres;

import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.debezium.EventOffsets;
import io.tailrace.sink.postgres.session.TargetSession;
import io.tailrace.sink.postgres.state.ProgressStore;
import io.tailrace.sink.postgres.state.WriterFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;

/** Carries out changes of offsets that come over REST. The target is the authority on them. */
record SinkOffsets(SinkConfig config) {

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
