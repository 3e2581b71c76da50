package io.tailrace.sink.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.runtime.MetricsBean;
import io.tailrace.core.runtime.Release;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.debezium.EventPartitions;
import io.tailrace.sink.postgres.log.FrameQueue;
import io.tailrace.sink.postgres.log.LogThread;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/**
 * Hands each log's records to its {@link LogThread}, and Debezium's events to the {@link
 * EventPartitions}. It never waits for the target for long.
 */
public final class PostgresSinkTask extends SinkTask {
  /** How long a call waits for a log's thread to want more, before it pauses the partition. */
  private static final Duration PATIENCE = Duration.ofMillis(500);

  private static final Duration STOP_LIMIT = Duration.ofSeconds(2);

  private final long startedAt = System.currentTimeMillis();
  private final Map<TopicPartition, LogThread> logs = new HashMap<>();
  private final Set<TopicPartition> paused = new HashSet<>();
  private final SinkMetrics metrics = new SinkMetrics();
  private @Nullable SinkConfig config;
  private @Nullable FormatDetector formats;
  private @Nullable EventPartitions events;
  private @Nullable MetricsBean bean;

  @Override
  public String version() {
    return Release.VERSION;
  }

  @Override
  public void start(Map<String, String> settings) {
    config = new SinkConfig(settings);
    formats = new FormatDetector(context, new SinkOffsets(config)::settled);
    events = new EventPartitions(context, config, metrics);
    bean = MetricsBean.register("sink", config.name(), config.taskNumber(), metrics);
    // The first poll's limit is set before open is called.
    context.timeout(PATIENCE.toMillis());
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    // Connect keeps a pause through a rebalance.
    context.resume(partitions.toArray(TopicPartition[]::new));
    requireNonNull(formats).open(partitions);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    for (SinkRecord record : records) {
      TopicPartition partition =
          new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
      LogThread log = logs.get(partition);
      if (log != null) {
        long written = requireNonNullElse(record.timestamp(), Long.MAX_VALUE);
        log.queue()
            .add(
                new FrameQueue.QueuedFrame(
                    record.originalKafkaOffset(), record.value(), written, written >= startedAt));
        continue;
      }
      switch (requireNonNull(formats).detect(partition, record)) {
        case LOG -> openLog(partition, record);
        case EVENT -> requireNonNull(events).add(partition, record);
        case OLD_EVENT -> requireNonNull(events).pass(partition, record);
        case UNKNOWN -> {}
      }
    }
    requireNonNull(formats).seekBack();
    logs.values().forEach(LogThread::check);
    steer();
    boolean wanted = requireNonNull(events).handOver();
    for (TopicPartition partition : events.partitions()) {
      // A frame may have turned it into a log since.
      if (!logs.containsKey(partition)) {
        throttle(partition, wanted);
      }
    }
    // Connect calls put only after a poll, and a thread may fail or ask to seek at any time.
    context.timeout(paused.isEmpty() ? PATIENCE.toMillis() : 20);
  }

  /** The record is dropped: the log's thread seeks to where the target stands. */
  private void openLog(TopicPartition partition, SinkRecord record) {
    if (partition.partition() != 0) {
      throw new DataException(
          "The record at offset %d of %s is not part of a Tailrace log, which lies in partition 0. Stop what else writes to the topic, and move the sink's offset in that partition past its records."
              .formatted(record.originalKafkaOffset(), partition));
    }
    LogThread log = new LogThread(partition.topic(), requireNonNull(config), metrics);
    logs.put(partition, log);
    log.start();
  }

  /** Seeks where a log's thread asks to, and fetches only for those that want more. */
  private void steer() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (Map.Entry<TopicPartition, LogThread> log : logs.entrySet()) {
      TopicPartition partition = log.getKey();
      FrameQueue queue = log.getValue().queue();
      // One stalled log must not slow the others down.
      boolean waits = !paused.contains(partition) || paused.containsAll(logs.keySet());
      boolean wanted = queue.awaitRoom(Duration.ofNanos(waits ? deadline - System.nanoTime() : 0));
      queue.takeSeek().ifPresent(offset -> context.offset(partition, offset));
      throttle(partition, wanted);
    }
  }

  private void throttle(TopicPartition partition, boolean wanted) {
    if (wanted && paused.remove(partition)) {
      context.resume(partition);
    } else if (!wanted && paused.add(partition)) {
      context.pause(partition);
    }
  }

  /**
   * Reports only what the target has committed. The target, not the group, decides where to resume.
   */
  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> delivered) {
    requireNonNull(formats).standsAt(delivered);
    Map<TopicPartition, OffsetAndMetadata> applied = requireNonNull(events).committed(delivered);
    logs.forEach(
        (partition, log) ->
            log.finishedOffset()
                .filter(offset -> delivered.containsKey(partition))
                .ifPresent(offset -> applied.put(partition, new OffsetAndMetadata(offset))));
    return applied;
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    List<LogThread> closing = new ArrayList<>();
    for (TopicPartition partition : partitions) {
      requireNonNull(formats).forget(partition);
      requireNonNull(events).close(partition);
      LogThread log = logs.remove(partition);
      if (log != null) {
        log.stop();
        closing.add(log);
      }
    }
    long deadline = System.nanoTime() + STOP_LIMIT.toNanos();
    try {
      for (LogThread log : closing) {
        log.awaitEnd(Duration.ofNanos(deadline - System.nanoTime()));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    paused.removeAll(partitions);
  }

  @Override
  public void stop() {
    close(List.copyOf(logs.keySet()));
    if (events != null) {
      events.stop();
    }
    if (bean != null) {
      bean.close();
    }
  }
}
