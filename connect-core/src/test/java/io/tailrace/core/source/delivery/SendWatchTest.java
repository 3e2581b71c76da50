package io.tailrace.core.source.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.source.api.SourceConfig;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

class SendWatchTest {
  /** Connect looks at a refusal before it sends a record, so the task must have looked by then. */
  @Test
  void aRefusalBetweenTwoPollsOfABusySourceIsNamed() {
    SourceConfig config =
        new SourceConfig(
            SourceConfig.definition("", SourceConfig.OnPositionLost.FAIL),
            Map.of("name", "busy", "topic.prefix", "log", "connection.url", "url"));
    SendWatch watch = new SendWatch((record, weight) -> {}, new ProducerMetrics(config));
    List<SourceRecord> poll = List.of(new SourceRecord(null, null, "log", null, "frame"));
    assertThat(watch.watch(poll).iterator().hasNext()).isTrue();

    try (Metrics producer =
        new Metrics(
            new MetricConfig().tags(Map.of("client-id", "connector-producer-busy-0")),
            List.of(new JmxReporter()),
            Time.SYSTEM,
            new KafkaMetricsContext("kafka.producer"))) {
      Measurable one = (settings, now) -> 1;
      producer.addMetric(producer.metricName("record-error-total", "producer-metrics"), one);
      producer.addMetric(
          producer.metricName(
              "record-error-total", "producer-topic-metrics", Map.of("topic", "log")),
          one);

      assertThatThrownBy(() -> watch.watch(poll).iterator().hasNext())
          .hasMessageContainingAll("topic log", "cleanup.policy=delete");
    }
  }
}
