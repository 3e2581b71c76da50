package io.tailrace.cli.config;

import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Json;
import io.tailrace.core.source.SourceConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkTask;

/** One of Tailrace's connectors on a Connect cluster. */
public record Deployed(String name, ConnectorKind kind, Map<String, String> settings) {

  /** By name. Others' connectors are left out. */
  public static List<Deployed> readAll(ConnectClient connect) {
    List<Deployed> all = new ArrayList<>();
    connect
        .configs()
        .forEach(
            (name, settings) ->
                ConnectorKind.of(settings)
                    .ifPresent(kind -> all.add(new Deployed(name, kind, settings))));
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
    return !isSource()
        && (regex.isEmpty()
            ? Stream.of(setting(SinkTask.TOPICS_CONFIG).split(",", -1))
                .map(String::strip)
                .anyMatch(topic::equals)
            : topic.matches(regex));
  }

  /** A source's offset as Connect last stored it. */
  public Optional<SourceOffset> offset(ConnectClient connect) {
    return connect
        .offsets(name)
        .valueStream()
        .filter(
            entry -> entry.path("partition").equals(Json.toTree(SourceOffset.partition(topic()))))
        .map(entry -> SourceOffset.fromMap(ConnectClient.texts(entry.path("offset"))))
        .findAny();
  }

  @Override
  public String toString() {
    return name;
  }
}
