package io.tailrace.testing.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.jspecify.annotations.Nullable;

/** Takes a pipeline through each setting for which Kafka refuses frames, and its remedy. */
record TopicLimits(Pipeline pipeline) {
  /** A row of 320,000 characters that do not compress. */
  private static final String LARGE =
      "INSERT INTO note SELECT string_agg(md5(i::text), '') FROM generate_series(1, 10000) i";

  /** Starts the pipeline, and leaves it running and equal. */
  void meetAndMend() {
    pipeline.source().execute("CREATE TABLE note (body text)", LARGE);
    set("cleanup.policy", "compact");
    set("max.message.bytes", "100000");
    pipeline.sourceSetting("producer.override.max.request.size", "200000").start();
    assertFailure("cleanup.policy=delete");

    set("cleanup.policy", "delete");
    Connectors.restart(pipeline.connect(), pipeline.sourceName());
    assertFailure("producer.override.max.request.size");

    pipeline.sourceSetting("producer.override.max.request.size", "1048576").startSource();
    assertFailure("larger than those before it. Raise the topic's max.message.bytes");

    set("max.message.bytes", "1048588");
    mend();
  }

  /** The topic of a running pipeline becomes compacted. */
  void compactLater() {
    set("cleanup.policy", "compact");
    pipeline.source().execute("INSERT INTO note VALUES ('later')");
    Pipeline.patiently()
        .untilAsserted(() -> assertThat(status()).contains("cleanup.policy=delete"));
    set("cleanup.policy", "delete");
    mend();
  }

  /** The task then learns nothing of a refusal, and the command reads Kafka's words. */
  void meetWithoutMetrics() {
    pipeline.haltSource();
    pipeline.sourceSetting("producer.override.metric.reporters", "").startSource();
    alter(topic(), "max.message.bytes", null);
    try {
      setBrokersLimit("100000");
      pipeline.source().execute(LARGE);
      pipeline.resumeSource();
      assertThat(status())
          .contains("the server will accept. Raise the topic's", "the broker's message.max.bytes");
    } finally {
      setBrokersLimit("1048588");
    }
    mend();
    compactLater();
  }

  private void assertFailure(String remedy) {
    Pipeline.patiently()
        .untilAsserted(
            () -> assertThat(pipeline.awaitFailure(pipeline.sourceName())).contains(remedy));
    assertThat(status()).contains(pipeline.topic(), remedy);
  }

  private String status() {
    pipeline.awaitFailure(pipeline.sourceName());
    return Commands.expect(1, "status", "--connect", pipeline.worker().url().toString());
  }

  private void mend() {
    Connectors.restart(pipeline.connect(), pipeline.sourceName());
    pipeline.awaitRecovery(pipeline.sourceName());
    pipeline.awaitEqual();
  }

  private void set(String key, String value) {
    alter(topic(), key, value);
    awaitSetting(key, value);
  }

  private void setBrokersLimit(String bytes) {
    alter(new ConfigResource(ConfigResource.Type.BROKER, ""), "message.max.bytes", bytes);
    awaitSetting("max.message.bytes", bytes);
  }

  private ConfigResource topic() {
    return new ConfigResource(ConfigResource.Type.TOPIC, pipeline.topic());
  }

  /** Without a value, the key takes its default again. */
  private static void alter(ConfigResource resource, String key, @Nullable String value) {
    AlterConfigOp change =
        new AlterConfigOp(
            new ConfigEntry(key, value),
            value == null ? AlterConfigOp.OpType.DELETE : AlterConfigOp.OpType.SET);
    Servers.join(Servers.admin().incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
  }

  private void awaitSetting(String key, String value) {
    ConfigResource topic = topic();
    Pipeline.patiently()
        .ignoreExceptions()
        .until(
            () ->
                Servers.join(Servers.admin().describeConfigs(List.of(topic)).all())
                    .get(topic)
                    .get(key)
                    .value()
                    .equals(value));
  }
}
