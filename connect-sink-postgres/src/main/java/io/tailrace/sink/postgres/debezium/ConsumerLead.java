package io.tailrace.sink.postgres.debezium;

import io.tailrace.core.runtime.MetricsBean;
import io.tailrace.sink.postgres.config.SinkConfig;
import java.lang.management.ManagementFactory;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.common.TopicPartition;

/**
 * How far the task's consumer stands from the start of a partition. Connect passes over deleted
 * offsets without a word, and gives a task no way to ask the broker. But retention moves the start
 * and compaction does not, and the consumer publishes that distance as a metric.
 */
final class ConsumerLead {
  private final String client;

  ConsumerLead(SinkConfig config) {
    String id =
        Objects.toString(
            config.originals().get("consumer.override.client.id"),
            "connector-consumer-%s-%s".formatted(config.name(), config.taskNumber()));
    this.client = MetricsBean.kafkaTag(id);
  }

  /** As of the last poll. Empty if the worker names its consumers itself, or has JMX turned off. */
  Optional<Long> of(TopicPartition partition) {
    // Before 4.1, Kafka's metrics have only the second spelling.
    return Stream.of(partition.topic(), partition.topic().replace('.', '_'))
        .flatMap(topic -> read(topic, partition.partition()).stream())
        .findFirst();
  }

  private Optional<Long> read(String topic, int partition) {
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
