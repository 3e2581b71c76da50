package io.tailrace.testing.benchmark;

import io.tailrace.cli.local.Broker;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.cli.rest.ConnectorStatus;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.testing.harness.Connectors;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** A source and a sink connector on one worker. The topics exist beforehand. */
final class ConnectEngine implements Engine {
  private final Broker broker;
  private final ConnectClient connect;
  private final List<String> topics;
  private final Map<String, String> sourceConfig;
  private final Map<String, String> sinkConfig;
  private boolean sinkSubmitted;
  private final String source;
  private final String sink;

  ConnectEngine(
      Broker broker,
      ConnectClient connect,
      Map<String, String> sourceConfig,
      Map<String, String> sinkConfig) {
    this.broker = broker;
    this.connect = connect;
    this.topics = List.of(sinkConfig.get("topics").split(","));
    this.sourceConfig = sourceConfig;
    this.sinkConfig = sinkConfig;
    this.source = sourceConfig.get("topic.prefix") + "-source";
    this.sink = sourceConfig.get("topic.prefix") + "-sink";
    int partitions = Integer.parseInt(sourceConfig.getOrDefault(SourceConfig.COPY_PARTITIONS, "1"));
    List<NewTopic> created =
        topics.stream().map(name -> new NewTopic(name, partitions, (short) 1)).toList();
    Servers.join(broker.admin().createTopics(created).all());
  }

  /** Keeps the sink's start off the clock. */
  void startSink() {
    connect.put(sink, sinkConfig);
    sinkSubmitted = true;
    Pipeline.patiently()
        .failFast(this::requireHealthy)
        .until(() -> connect.status(sink).filter(ConnectorStatus::isRunning).isPresent());
  }

  @Override
  public void start() {
    if (!sinkSubmitted) {
      connect.put(sink, sinkConfig);
    }
    connect.put(source, sourceConfig);
  }

  /** Asks Tailrace's source for a new snapshot of a table. */
  void resync(String table) {
    sourceConfig.putAll(Map.of(SourceConfig.RESYNC_ID, "1", SourceConfig.RESYNC_TABLES, table));
    connect.put(source, sourceConfig);
  }

  @Override
  public void halt() {
    connect.stop(source);
  }

  @Override
  public void resume() {
    connect.resume(source);
  }

  /** Lets the records gather in Kafka. */
  void pauseSink() {
    Connectors.pause(connect, sink);
    Pipeline.patiently()
        .until(
            () ->
                connect.status(sink).orElseThrow().tasks().stream()
                    .allMatch(task -> task.state().equals("PAUSED")));
  }

  void resumeSink() {
    connect.resume(sink);
  }

  /** How many records the sink's topics have had. */
  long records() {
    Map<TopicPartition, OffsetSpec> ends =
        topics.stream()
            .collect(
                Collectors.toMap(name -> new TopicPartition(name, 0), name -> OffsetSpec.latest()));
    return Servers.join(broker.admin().listOffsets(ends).all()).values().stream()
        .mapToLong(ListOffsetsResultInfo::offset)
        .sum();
  }

  void awaitRecords(long count) {
    Pipeline.patiently()
        .pollInterval(Duration.ofMillis(100))
        .atMost(Duration.ofMinutes(30))
        .failFast(this::requireHealthy)
        .until(() -> records() >= count);
  }

  @Override
  public void requireHealthy() {
    for (String name : List.of(source, sink)) {
      connect
          .status(name)
          .flatMap(ConnectorStatus::trace)
          .ifPresent(
              trace -> {
                throw new AssertionError(name + " failed: " + trace);
              });
    }
  }

  @Override
  public void close() {
    Connectors.delete(connect, source);
    Connectors.delete(connect, sink);
    Servers.join(broker.admin().deleteTopics(topics).all());
  }
}
