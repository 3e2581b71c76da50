package io.tailrace.sink.postgres.load;

import io.tailrace.core.log.Frame;
import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import io.tailrace.sink.postgres.session.FrameQueue;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A task's partitions other than 0, as Connect's thread sees them. Each may hold chunks of a log's
 * snapshots, until it turns out to hold Debezium's events.
 */
public final class ChunkPartitions {
  private static final Logger LOG = LoggerFactory.getLogger(ChunkPartitions.class);

  private final SinkTaskContext context;
  private final SinkConfig config;
  private final LoaderPool pool;
  private final SinkMetrics metrics;
  private final Map<TopicPartition, ChunkPartition> partitions = new ConcurrentHashMap<>();
  private final Set<TopicPartition> warned = new HashSet<>();
  private @Nullable ChunkDispatcher dispatcher;

  public ChunkPartitions(
      SinkTaskContext context, SinkConfig config, LoaderPool pool, SinkMetrics metrics) {
    this.context = context;
    this.config = config;
    this.pool = pool;
    this.metrics = metrics;
  }

  public void open(Collection<TopicPartition> assigned) {
    assigned.stream()
        .filter(id -> id.partition() != 0)
        .forEach(id -> partitions.computeIfAbsent(id, ChunkPartition::new));
  }

  /**
   * Takes a record of a partition other than 0, unless it is to be applied as an event.
   *
   * @param likeEvent it looks like one
   */
  public boolean take(TopicPartition id, FrameQueue.QueuedFrame record, boolean likeEvent) {
    if (Frame.isFrame(record.value())) {
      ChunkPartition partition = partitions.computeIfAbsent(id, ChunkPartition::new);
      partition.carriesChunks = true;
      partition.queue.add(record);
      return true;
    }
    ChunkPartition partition = partitions.get(id);
    if (partition == null) {
      return false;
    } else if (partition.carriesChunks) {
      warn(id, record.offset());
      partition.queue.add(record);
    } else if (partition.doubtful == null && likeEvent) {
      close(id);
      return false;
    } else if (partition.doubtful == null) {
      partition.doubtful = record.offset();
    }
    return true;
  }

  public boolean carriesChunks(TopicPartition id) {
    ChunkPartition partition = partitions.get(id);
    return partition != null && partition.carriesChunks;
  }

  /** Whether any chunk is being loaded, or waits for a loader. */
  public boolean isLoading() {
    return partitions.values().stream().anyMatch(ChunkPartition::isNamed);
  }

  /** Whether any such chunk could use more records. */
  public boolean isHungry() {
    return partitions.values().stream().anyMatch(it -> it.isNamed() && it.wantsRecords());
  }

  /**
   * For the end of {@code put}: seeks where a loader asks to, and tells for each partition whether
   * more records are wanted.
   */
  public void steer(BiConsumer<TopicPartition, Boolean> throttle) {
    for (ChunkPartition partition : partitions.values()) {
      Long doubtful = partition.doubtful;
      if (partition.foreign && !partition.carriesChunks) {
        close(partition.id);
        if (doubtful != null) {
          context.offset(partition.id, doubtful);
        }
        throttle.accept(partition.id, true);
        continue;
      }
      if (doubtful != null && partition.carriesChunks) {
        partition.doubtful = null;
        warn(partition.id, doubtful);
      }
      partition.queue.takeSeek().ifPresent(offset -> context.offset(partition.id, offset));
      throttle.accept(partition.id, partition.wantsRecords());
    }
    if (partitions.isEmpty()) {
      stop();
    } else if (dispatcher == null) {
      dispatcher = new ChunkDispatcher(partitions, config, pool, metrics);
      dispatcher.start();
    } else {
      dispatcher.check();
    }
    metrics.setChunks(dispatcher == null || dispatcher.isConnected(), isLoading());
  }

  /** The offsets below which nothing is known to be wanted. */
  public Map<TopicPartition, OffsetAndMetadata> finished(
      Map<TopicPartition, OffsetAndMetadata> delivered) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    delivered.forEach(
        (id, next) -> {
          ChunkPartition partition = partitions.get(id);
          if (partition != null) {
            partition
                .finishedOffset(next.offset())
                .ifPresent(offset -> offsets.put(id, new OffsetAndMetadata(offset)));
          }
        });
    return offsets;
  }

  /** A chunk that is being loaded may still be committed, which is harmless. */
  public void close(TopicPartition id) {
    ChunkPartition partition = partitions.remove(id);
    if (partition != null) {
      partition.close();
    }
  }

  public void stop() {
    if (dispatcher != null) {
      dispatcher.stop();
      dispatcher = null;
    }
  }

  private void warn(TopicPartition id, long offset) {
    if (warned.add(id)) {
      LOG.warn(
          "The record at offset {} of {} is not a Tailrace frame. It is skipped, as are others of its kind there. Stop what else writes to the topic",
          offset,
          id);
    }
  }
}
