package io.tailrace.sink.postgres.debezium;

import io.tailrace.sink.postgres.config.SinkConfig;
import io.tailrace.sink.postgres.debezium.EventWriter.Receipt;
import io.tailrace.sink.postgres.metrics.SinkMetrics;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * A task's partitions in Debezium's format, as Connect's thread sees them. Records of a partition
 * that is taken away may still be applied: the target's offsets make that harmless.
 */
public final class EventPartitions {
  private static final Duration PATIENCE = Duration.ofMillis(500);
  private static final String DEAD_LETTER_TOPIC = "errors.deadletterqueue.topic.name";

  private final SinkTaskContext context;
  private final SinkConfig config;
  private final SinkMetrics metrics;

  private final OffsetGapTracker gaps;
  private final Map<TopicPartition, Long> rewinds = new HashMap<>();
  private final Set<TopicPartition> partitions = new HashSet<>();
  private final Map<TopicPartition, Long> applied = new HashMap<>();
  private volatile Set<TopicPartition> assigned = Set.of();
  private @Nullable EventThread thread;

  public EventPartitions(SinkTaskContext context, SinkConfig config, SinkMetrics metrics) {
    this.context = context;
    this.config = config;
    this.metrics = metrics;
    this.gaps = new OffsetGapTracker(config);
  }

  public void add(TopicPartition partition, SinkRecord record) {
    if (partitions.add(partition)) {
      requireNoSilentSkips(partition);
      assigned = Set.copyOf(context.assignment());
    }
    gaps.add(partition, record);
  }

  /** A log shows a gap where Connect has dropped a record. Events would show nothing. */
  private void requireNoSilentSkips(TopicPartition partition) {
    if (config.toleratesErrors()
        && Objects.toString(config.originals().get(DEAD_LETTER_TOPIC), "").isBlank()) {
      throw new ConnectException(
          "The topic %s holds change events, and with errors.tolerance=all Connect drops those that it cannot convert, without a trace. Remove that setting, or set %s."
              .formatted(partition.topic(), DEAD_LETTER_TOPIC));
    }
  }

  /** Skips a record from before the group's offset, which is not to move back for it. */
  public void pass(TopicPartition partition, SinkRecord record) {
    applied.put(partition, record.originalKafkaOffset() + 1);
  }

  /** The partitions that have brought events. */
  public Set<TopicPartition> partitions() {
    return partitions;
  }

  /**
   * Hands what was added to the thread, and returns whether that wants more. For the end of {@code
   * put}, after which Connect seeks before it can lose a partition.
   */
  public boolean handOver() {
    List<EventDelivery> arrived = gaps.take();
    if (thread == null) {
      if (arrived.isEmpty()) {
        return true;
      }
      thread = new EventThread(config, () -> assigned, metrics);
      thread.start();
    }
    boolean wanted = thread.add(arrived, PATIENCE);
    collect(thread.takeReceipts(Duration.ZERO));
    thread.check();
    rewinds.keySet().retainAll(partitions);
    rewinds.forEach(context::offset);
    rewinds.forEach(gaps::seek);
    rewinds.clear();
    return wanted;
  }

  /** The offsets up to which the target has committed these partitions. */
  public Map<TopicPartition, OffsetAndMetadata> committed(
      Map<TopicPartition, OffsetAndMetadata> delivered) {
    if (thread != null) {
      // This may be the last commit before a rebalance.
      collect(thread.takeReceipts(PATIENCE));
    }
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    delivered.forEach(
        (partition, position) -> {
          Long offset = applied.get(partition);
          if (offset != null) {
            offsets.put(partition, new OffsetAndMetadata(Math.min(offset, position.offset())));
          }
        });
    return offsets;
  }

  public void close(TopicPartition partition) {
    partitions.remove(partition);
    gaps.forget(partition);
    applied.remove(partition);
  }

  public void stop() {
    if (thread != null) {
      thread.stop();
    }
  }

  private void collect(List<Receipt> receipts) {
    for (Receipt receipt : receipts) {
      // Unless errors are tolerated, a report would fail the task.
      ErrantRecordReporter reporter =
          receipt.rejections().isEmpty() || !config.toleratesErrors()
              ? null
              : context.errantRecordReporter();
      if (reporter != null) {
        for (var rejection : receipt.rejections()) {
          // Connect awaits the report before it commits offsets.
          var unused = reporter.report(rejection.record(), rejection.cause());
        }
      }
      applied.putAll(receipt.offsets());
      rewinds.putAll(receipt.rewinds());
    }
  }
}
