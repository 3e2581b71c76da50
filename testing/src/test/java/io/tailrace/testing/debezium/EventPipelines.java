package io.tailrace.testing.debezium;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.cli.local.Worker;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;

/** Sets up pipelines that carry Debezium's format, and waits for their rows. */
final class EventPipelines {
  private EventPipelines() {}

  static Pipeline fromDebezium(Worker worker) {
    Pipeline pipeline = Pipeline.postgres(worker);
    Map.ofEntries(
            entry("connector.class", "io.debezium.connector.postgresql.PostgresConnector"),
            entry("database.hostname", "127.0.0.1"),
            entry("database.port", Integer.toString(pipeline.source().port())),
            entry("database.dbname", pipeline.source().name()),
            entry("database.user", TestDatabase.USER),
            entry("plugin.name", "pgoutput"),
            entry("slot.name", pipeline.topic()),
            entry("poll.interval.ms", "50"))
        .forEach(pipeline::sourceSetting);
    return pipeline
        .sinkSetting("topics", "")
        .sinkSetting("topics.regex", pipeline.topic() + "\\..*");
  }

  static Map<String, String> jdbcSink(Pipeline pipeline, String... tables) {
    return new HashMap<>(
        Map.of(
            "connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector",
            "topics", String.join(",", topics(pipeline, tables)),
            "connection.url", pipeline.target().url(),
            "connection.username", TestDatabase.USER,
            "connection.password", "unused",
            "insert.mode", "upsert",
            "primary.key.mode", "record_key",
            "delete.enabled", "true",
            "schema.evolution", "basic",
            "quote.identifiers", "true"));
  }

  static void withoutSchemas(Pipeline pipeline) {
    for (String part : List.of("key", "value")) {
      Map.of(
              part + ".converter", "org.apache.kafka.connect.json.JsonConverter",
              part + ".converter.schemas.enable", "false")
          .forEach((key, value) -> pipeline.sourceSetting(key, value).sinkSetting(key, value));
    }
  }

  private static List<String> topics(Pipeline pipeline, String... tables) {
    return Stream.of(tables).map(table -> pipeline.topic() + ".public." + table).toList();
  }

  static void createTopics(Pipeline pipeline, int partitions, String... tables) {
    List<NewTopic> created =
        topics(pipeline, tables).stream()
            .map(name -> new NewTopic(name, partitions, (short) 1))
            .toList();
    Servers.join(Servers.admin().createTopics(created).all());
  }

  static void awaitEqual(Pipeline pipeline, WideTable wide) {
    List<String> expected = wide.rows(pipeline.source(), "wide");
    pipeline.awaitAsserted(
        () -> assertThat(wide.rows(pipeline.target(), "wide")).isEqualTo(expected));
  }

  static void awaitSame(Pipeline pipeline, String query) {
    pipeline.awaitRows(query, pipeline.source().query(query));
  }
}
