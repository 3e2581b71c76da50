package io.tailrace.testing.benchmark;

import static java.util.Map.entry;

import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** What can be measured, with its connectors' configs: our defaults, and Debezium's fastest. */
enum Contender {
  TAILRACE(true, true),
  SUBSCRIPTION(false, false),
  DEBEZIUM(false, false),
  TAILRACE_TO_DEBEZIUM(true, false),
  DEBEZIUM_TO_TAILRACE(false, true);

  private final boolean ourSource;
  private final boolean ourSink;

  Contender(boolean ourSource, boolean ourSink) {
    this.ourSource = ourSource;
    this.ourSink = ourSink;
  }

  boolean hasOurSource() {
    return ourSource;
  }

  boolean hasOurSink() {
    return ourSink;
  }

  boolean usesDebeziumsFormat() {
    return this != TAILRACE && this != SUBSCRIPTION;
  }

  Map<String, String> sourceConfig(TestDatabase source, String prefix) {
    Map<String, String> config = new HashMap<>(Map.of("topic.prefix", prefix));
    if (ourSource) {
      config.put("connector.class", Pipeline.POSTGRES_SOURCE);
      config.putAll(source.connectionConfig());
    } else {
      config.putAll(
          Map.ofEntries(
              entry("connector.class", "io.debezium.connector.postgresql.PostgresConnector"),
              entry("database.hostname", "127.0.0.1"),
              entry("database.port", Integer.toString(source.port())),
              entry("database.dbname", source.name()),
              entry("database.user", TestDatabase.USER),
              entry("plugin.name", "pgoutput"),
              entry("slot.name", prefix),
              entry("max.batch.size", "8192"),
              entry("max.queue.size", "32768"),
              entry("poll.interval.ms", "20")));
    }
    if (this != TAILRACE) {
      config.put("producer.override.batch.size", "524288");
      config.put("producer.override.compression.type", "lz4");
      config.put("producer.override.linger.ms", "10");
      config.put("tombstones.on.delete", "false");
    }
    if (this == TAILRACE_TO_DEBEZIUM) {
      config.put("output.format", "debezium");
    }
    return config;
  }

  Map<String, String> sinkConfig(TestDatabase source, TestDatabase target, String prefix) {
    Map<String, String> config = new HashMap<>();
    if (ourSink) {
      config.put("connector.class", Pipeline.POSTGRES_SINK);
      config.putAll(target.connectionConfig());
    } else {
      config.putAll(
          Map.ofEntries(
              entry("connector.class", "io.debezium.connector.jdbc.JdbcSinkConnector"),
              entry("connection.url", target.url() + "?reWriteBatchedInserts=true"),
              entry("connection.username", TestDatabase.USER),
              entry("connection.password", "unused"),
              entry("collection.name.format", "${source.table}"),
              entry("insert.mode", "upsert"),
              entry("primary.key.mode", "record_key"),
              entry("delete.enabled", "true"),
              entry("use.reduction.buffer", "true"),
              entry("batch.size", "5000")));
    }
    if (this == TAILRACE) {
      config.put("topics", prefix);
    } else {
      config.put("consumer.override.max.poll.records", "5000");
      config.put(
          "topics",
          source.queryOne(
              "SELECT string_agg(? || '.public.' || tablename, ',') FROM pg_tables"
                  + " WHERE schemaname = 'public'",
              prefix));
    }
    return config;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
