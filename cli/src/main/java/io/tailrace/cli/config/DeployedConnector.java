package io.tailrace.cli.config;

import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Json;
import io.tailrace.core.source.api.SourceConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkTask;

/** One of Tailrace's connectors on a Connect cluster. */
public record DeployedConnector(String name, ConnectorKind kind, Map<String, String> settings) {

  /** By name. Others' connectors are left out. */
  public static List<DeployedConnector> readAll(ConnectClient connect) {
    List<DeployedConnector> all = new ArrayList<>();
    connect
        .configs()
        .forEach(
            (name, settings) ->
                ConnectorKind.of(settings)
                    .ifPresent(kind -> all.add(new DeployedConnector(name, kind, settings))));
    return all;
  }

  public boolean isSource() {
    return kind != ConnectorKind.SINK;
  }

  /** The key's value as a connector reads it; empty if it is not set. */
  public String setting(String key) {
    return Objects.toString(settings.get(key), "").strip();
  }

  /** The topic of a source's log. */
  public String topic() {
    return setting(SourceConfig.TOPIC_PREFIX);
  }

  /** Whether this is a sink that has subscribed to the topic. */
  public boolean reads(String topic) {
    String regex = setting(SinkTask.TOPICS_REGEX_CONFIG);
    return !isSource() && (regex.isEmpty() ? listedTopics().contains(topic) : topic.matches(regex));
  }

  /** Whether this is a sink of a source's log, or of any topic of its change events. */
  public boolean readsFrom(DeployedConnector source, Collection<String> topicsWritten) {
    if (!source.writesEvents()) {
      return reads(source.topic());
    }
    String prefix = source.topic() + '.';
    // Connect knows only the topics that a source has written so far, and may not track them.
    return Stream.of(topicsWritten, listedTopics(), List.of(prefix + "public.table"))
        .flatMap(Collection::stream)
        .anyMatch(topic -> topic.startsWith(prefix) && reads(topic));
  }

  private List<String> listedTopics() {
    return Stream.of(setting(SinkTask.TOPICS_CONFIG).split(",", -1)).map(String::strip).toList();
  }

  /** Whether a source writes change events in place of a log. */
  public boolean writesEvents() {
    return setting(SourceConfig.OUTPUT_FORMAT).equalsIgnoreCase("debezium");
  }

  /** A source's offset as Connect last stored it. */
  public Optional<SourceOffset> offset(ConnectClient connect) {
    return flatOffset(connect).map(SourceOffset::fromMap);
  }

  /** The same, with all of its keys. */
  public Optional<Map<String, String>> flatOffset(ConnectClient connect) {
    return connect
        .offsets(name)
        .valueStream()
        .filter(
            entry -> entry.path("partition").equals(Json.toTree(SourceOffset.partition(topic()))))
        .map(entry -> ConnectClient.texts(entry.path("offset")))
        .findAny();
  }

  @Override
  public String toString() {
    return name;
  }
}
