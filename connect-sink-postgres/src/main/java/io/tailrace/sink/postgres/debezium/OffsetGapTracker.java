package io.tailrace.sink.postgres.debezium;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.runtime.MetricsBean;
import io.tailrace.sink.postgres.config.SinkConfig;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Follows the consumer's position in each partition, to tell whether records have expired unread.
 * Connect passes over deleted offsets without a word, and gives a task no way to ask the broker.
 * But retention moves the start of a partition and compaction does not, and the consumer publishes
 * its lead over the start as a metric.
 */
final class OffsetGapTracker {
  private final String client;
  private final Map<TopicPartition, Long> next = new HashMap<>();
  private final List<EventDelivery> arrived = new ArrayList<>();

  OffsetGapTracker(SinkConfig config) {
    String id =
        Objects.toString(
            config.originals().get("consumer.override.client.id"),
            "connector-consumer-%s-%s".formatted(config.name(), config.taskNumber()));
    this.client = MetricsBean.kafkaTag(id);
  }

  void add(TopicPartition partition, SinkRecord record) {
    long offset = record.originalKafkaOffset();
    Long from = next.put(partition, offset + 1);
    arrived.add(new EventDelivery(partition, record, from == null ? offset : from, 0));
  }

  /** Returns what one poll has brought. It must precede the next poll, which changes the leads. */
  List<EventDelivery> take() {
    Map<TopicPartition, Long> starts = new HashMap<>();
    List<EventDelivery> taken = new ArrayList<>(arrived.size());
    for (EventDelivery it : arrived) {
      taken.add(
          it.offset() - it.from() <= EventDelivery.MARKERS
              ? it
              : new EventDelivery(
                  it.partition(),
                  it.record(),
                  it.from(),
                  starts.computeIfAbsent(it.partition(), this::logStart)));
    }
    arrived.clear();
    return taken;
  }

  void seek(TopicPartition partition, long offset) {
    next.put(partition, offset);
  }

  void forget(TopicPartition partition) {
    next.remove(partition);
  }

  /**
   * Never too high: the consumer stands at least after the last record that it has given. Zero if
   * the worker names its consumers itself, or has JMX turned off.
   */
  private long logStart(TopicPartition partition) {
    // Before 4.1, Kafka's metrics have only the second spelling.
    return lead(partition.topic(), partition.partition())
        .or(() -> lead(partition.topic().replace('.', '_'), partition.partition()))
        .map(lead -> requireNonNull(next.get(partition)) - lead)
        .orElse(0L);
  }

  private Optional<Long> lead(String topic, int partition) {
    try {
      ObjectName name =
          new ObjectName(
              "kafka.consumer:type=consumer-fetch-manager-metrics,client-id=%s,topic=%s,partition=%s"
                  .formatted(client, topic, partition));
      Object lead = ManagementFactory.getPlatformMBeanServer().getAttribute(name, "records-lead");
      return Optional.of(((Number) lead).longValue());
    } catch (JMException absent) {
      return Optional.empty();
    }
  }
}
