package io.tailrace.sink.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.runtime.MetricsBean;
import io.tailrace.core.runtime.Release;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.debezium.EventPartitions;
import io.tailrace.sink.postgres.debezium.decode.DebeziumRecords;
import io.tailrace.sink.postgres.load.ChunkPartitions;
import io.tailrace.sink.postgres.load.LoaderPool;
import io.tailrace.sink.postgres.log.LogThread;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import io.tailrace.sink.postgres.session.FrameQueue;
import io.tailrace.sink.postgres.session.FrameQueue.QueuedFrame;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.jspecify.annotations.Nullable;

/**
 * Hands each log's records to its {@link LogThread}, those of its other partitions to the {@link
 * ChunkPartitions}, and Debezium's events to the {@link EventPartitions}. It never waits for the
 * target for long.
 */
public final class PostgresSinkTask extends SinkTask {
  /** How long a call waits for a log's thread to want more, before it pauses the partition. */
  private static final Duration PATIENCE = Duration.ofMillis(500);

  /** The same while chunks are being loaded, which is then what a change may be delayed by. */
  private static final Duration CHUNK_PATIENCE = Duration.ofMillis(250);

  private static final Duration ROOM_CHECK = Duration.ofMillis(2);

  /** A record that is older shows that more of its log are waiting. */
  private static final Duration BACKLOG_AGE = Duration.ofSeconds(1);

  private static final Duration STOP_LIMIT = Duration.ofSeconds(2);

  private final long startedAt = System.currentTimeMillis();
  private final Map<TopicPartition, LogThread> logs = new HashMap<>();
  private final Set<TopicPartition> paused = new HashSet<>();
  private final SinkMetrics metrics = new SinkMetrics();
  private @Nullable SinkConfig config;
  private @Nullable FormatDetector formats;
  private @Nullable EventPartitions events;
  private @Nullable LoaderPool loaders;
  private @Nullable ChunkPartitions chunks;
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
    loaders = new LoaderPool(config);
    chunks = new ChunkPartitions(context, config, loaders, metrics);
    bean = MetricsBean.register("sink", config.name(), config.taskNumber(), metrics);
    // The first poll's limit is set before open is called.
    context.timeout(PATIENCE.toMillis());
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    // Connect keeps a pause through a rebalance.
    context.resume(partitions.toArray(TopicPartition[]::new));
    requireNonNull(formats).open(partitions);
    requireNonNull(chunks).open(partitions);
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    ChunkPartitions beside = requireNonNull(chunks);
    long backlogBefore = System.currentTimeMillis() - BACKLOG_AGE.toMillis();
    boolean backlog = false;
    for (SinkRecord record : records) {
      TopicPartition partition =
          new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
      LogThread log = logs.get(partition);
      if (log != null) {
        QueuedFrame frame = queued(record);
        log.queue().add(frame);
        backlog |= frame.written() < backlogBefore;
      } else if (partition.partition() == 0
          || !beside.take(partition, queued(record), DebeziumRecords.recognises(record))) {
        switch (requireNonNull(formats).detect(partition, record)) {
          case LOG -> openLog(partition);
          case EVENT -> requireNonNull(events).add(partition, record);
          case OLD_EVENT -> requireNonNull(events).pass(partition, record);
          case UNKNOWN -> {}
        }
      }
    }
    requireNonNull(formats).seekBack();
    logs.values().forEach(LogThread::check);
    boolean loading = beside.isLoading();
    if (loading && !backlog) {
      awaitAnyRoom(beside);
    }
    steer(loading ? Duration.ZERO : PATIENCE);
    beside.steer(this::throttle);
    boolean wanted = requireNonNull(events).handOver();
    for (TopicPartition partition : events.partitions()) {
      // A frame may have turned it into a log's since.
      if (!logs.containsKey(partition) && !beside.carriesChunks(partition)) {
        throttle(partition, wanted);
      }
    }
    // Connect calls put only after a poll, and a thread may fail or ask to seek at any time.
    context.timeout(paused.isEmpty() && !loading ? PATIENCE.toMillis() : 20);
  }

  private QueuedFrame queued(SinkRecord record) {
    long written = requireNonNullElse(record.timestamp(), Long.MAX_VALUE);
    return new QueuedFrame(
        record.originalKafkaOffset(), record.value(), written, written >= startedAt);
  }

  /** The record is dropped: the log's thread seeks to where the target stands. */
  private void openLog(TopicPartition partition) {
    LogThread log =
        new LogThread(partition.topic(), requireNonNull(config), metrics, requireNonNull(loaders));
    logs.put(partition, log);
    log.start();
  }

  /**
   * Waits until a partition that has a backlog wants more. The broker holds a fetch for quiet ones
   * alone for half a second, and the consumer sends no other meanwhile.
   */
  private void awaitAnyRoom(ChunkPartitions beside) {
    long deadline = System.nanoTime() + CHUNK_PATIENCE.toNanos();
    while (beside.isLoading()
        && !beside.isHungry()
        && !mayResumeLog()
        && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(ROOM_CHECK.toNanos());
    }
  }

  private boolean mayResumeLog() {
    return paused.stream()
        .map(logs::get)
        .anyMatch(log -> log != null && log.queue().awaitRoom(Duration.ZERO));
  }

  /** Seeks where a log's thread asks to, and fetches only for those that want more. */
  private void steer(Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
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
    applied.putAll(requireNonNull(chunks).finished(delivered));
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
      requireNonNull(chunks).close(partition);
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
    if (chunks != null) {
      chunks.stop();
    }
    if (loaders != null) {
      loaders.close();
    }
    if (bean != null) {
      bean.close();
    }
  }
}
