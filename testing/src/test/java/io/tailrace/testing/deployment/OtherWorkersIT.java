package io.tailrace.testing.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.cli.local.Distribution;
import io.tailrace.cli.local.ServerOverrides;
import io.tailrace.cli.local.Worker;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Positions;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The zips on workers unlike the shared one, which log as much as a stock worker does. */
class OtherWorkersIT {
  private static final String SECRET = "open-sesame";
  private static final ServerOverrides TALKATIVE =
      Servers.WORKER.withJvmOptions(
          "-Dorg.slf4j.simpleLogger.defaultLogLevel=info",
          "-Dorg.slf4j.simpleLogger.log.io.tailrace=trace");

  @Test
  void connect39LoadsEveryPluginAndMirrors() throws IOException {
    Distribution older =
        new Distribution(
            Servers.INSTALLATION.commandJar(),
            Servers.PROJECT.resolve("testing/connect-3.9/target/lib"),
            Servers.INSTALLATION.plugins());
    try (Worker worker = Servers.startWorker(older, Servers.uniqueName("older"), TALKATIVE);
        Pipeline pipeline = Pipeline.postgres(worker)) {
      assertThat(worker.client().send("GET", "/", null).path("version").asText())
          .startsWith("3.9.");
      assertThat(worker.client().send("GET", "/connector-plugins", null).findValuesAsText("class"))
          .filteredOn(name -> name.startsWith("io.tailrace."))
          .hasSize(4);

      mirrorWithoutLoggingPasswords(pipeline);
      new TopicLimits(pipeline).compactLater();
    }
  }

  @Test
  void aWorkerWithExactlyOnceSourcesMirrors() throws IOException {
    try (Worker worker =
            Servers.startWorker(TALKATIVE.with("exactly.once.source.support", "enabled"));
        Pipeline pipeline = Pipeline.postgres(worker)) {
      pipeline.sourceSetting("exactly.once.support", "required");
      pipeline.sinkSetting("consumer.override.isolation.level", "read_committed");

      mirrorWithoutLoggingPasswords(pipeline);
      new TopicLimits(pipeline).meetWithoutMetrics();
    }
  }

  /**
   * Through refused frames, a copy, a schema change, broken connections, a restart and refused
   * settings.
   */
  private static void mirrorWithoutLoggingPasswords(Pipeline pipeline) throws IOException {
    TestDatabase source = pipeline.source();
    source.execute("CREATE TABLE event (id int)", "INSERT INTO event VALUES (1), (1)");
    pipeline.sourceSetting("connection.url", source.uri().replace("@", ":" + SECRET + "@"));
    pipeline.sourceSetting("connection.password", SECRET);
    pipeline.sinkSetting("connection.url", pipeline.target().url() + "?password=" + SECRET);
    new TopicLimits(pipeline).meetAndMend();

    source.execute("ALTER TABLE event ADD name text", "INSERT INTO event VALUES (2, 'two')");
    source.terminateConnections();
    pipeline.target().terminateConnections();
    pipeline.awaitEqual();
    pipeline.haltSource();
    source.execute("INSERT INTO event VALUES (3, 'three')");
    pipeline.resumeSource();
    Positions.awaitSettled(pipeline);
    pipeline.awaitEqual();

    refuseBadUrls(pipeline, pipeline.sourceName());
    refuseBadUrls(pipeline, pipeline.sinkName());
    assertThat(Files.readAllLines(pipeline.worker().process().log()))
        .anyMatch(line -> line.contains("SourceConnectorConfig values"))
        .noneMatch(line -> line.contains(SECRET));
  }

  private static void refuseBadUrls(Pipeline pipeline, String connector) {
    Map<String, String> config = pipeline.connect().config(connector);
    String good = pipeline.target().uri().replace("@", ":" + SECRET + "@");
    for (String url :
        new String[] {good + "_missing", good + "?sslmode=%", good.replace("postgresql", "my")}) {
      config.put("connection.url", url);
      assertThatThrownBy(() -> pipeline.connect().put(connector, config))
          .hasMessageContaining("configuration is invalid")
          .hasMessageNotContaining(SECRET);
    }
  }
}
