package io.tailrace.core.source.delivery;

import io.tailrace.core.runtime.MetricsBean;
import io.tailrace.core.source.api.SourceConfig;
import java.lang.management.ManagementFactory;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;

/**
 * What the task's producer publishes over JMX, which is all that a task can learn of a failed send.
 * If the worker names its producers itself, or has JMX off, nothing is pending and nothing fails.
 */
public final class ProducerMetrics {
  private static final String ERRORS = "record-error-total";

  private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
  private final ObjectName producer;
  private final ObjectName topics;

  public ProducerMetrics(SourceConfig config) {
    String client =
        MetricsBean.kafkaTag(
            Objects.toString(
                config.originals().get("producer.override.client.id"),
                "connector-producer-" + config.name() + "-0"));
    try {
      producer = new ObjectName("kafka.producer:type=producer-metrics,client-id=" + client);
      topics =
          new ObjectName("kafka.producer:type=producer-topic-metrics,topic=*,client-id=" + client);
    } catch (MalformedObjectNameException e) {
      throw new IllegalArgumentException(e);
    }
  }

  /**
   * Whether a record still waits for the broker's answer. A refusal is counted before that ends.
   */
  boolean isSending() {
    return read(producer, "buffer-available-bytes").orElse(Double.MAX_VALUE)
        < read(producer, "buffer-total-bytes").orElse(0);
  }

  boolean hasFailed() {
    return read(producer, ERRORS).orElse(0) > 0;
  }

  /** Empty if it was the producer itself that refused. */
  Optional<String> topicRefusedByBroker() {
    return server.queryNames(topics, null).stream()
        .filter(topic -> read(topic, ERRORS).orElse(0) > 0)
        .map(topic -> topic.getKeyProperty("topic"))
        .findFirst();
  }

  private OptionalDouble read(ObjectName bean, String metric) {
    try {
      return OptionalDouble.of(((Number) server.getAttribute(bean, metric)).doubleValue());
    } catch (JMException absent) {
      return OptionalDouble.empty();
    }
  }
}
