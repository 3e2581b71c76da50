package io.tailrace.testing.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.tools.attach.VirtualMachine;
import io.tailrace.cli.local.Worker;
import io.tailrace.core.runtime.ReservedPorts;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.testing.harness.CommandRun;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The metrics as Prometheus's own exporter serves them with our rules, the view and the log. */
class MonitoringIT {
  private static final Path FILES = Servers.PROJECT.resolve("monitoring");
  private static final Pattern METRIC = Pattern.compile("\\b(tailrace|kafka_connect)_\\w+");
  private static final int UPDATES = 50;

  @Test
  void showWhatAPipelineHasDone(@TempDir Path folder) throws Exception {
    try (ReservedPorts ports = ReservedPorts.start(1, reserved -> reserved);
        Pipeline pipeline = Pipeline.postgres()) {
      Path log = pipeline.worker().process().log();
      long logged = Files.size(log);
      pipeline
          .source()
          .execute(
              "CREATE TABLE t (id int PRIMARY KEY, n int)",
              "INSERT INTO t SELECT generate_series(1, 7), 0");
      pipeline.sinkSetting("on.row.error", "quarantine").start();
      URI exporter = attachExporter(pipeline.worker(), ports.get(0));
      pipeline.awaitEqual();
      List<String> story = linesOf(pipeline, log, logged);

      pipeline
          .source()
          .execute("INSERT INTO t VALUES (8, 0), (9, 0), (10, 0)", "DELETE FROM t WHERE id < 3");
      for (int n = 1; n <= UPDATES; n++) {
        pipeline.source().execute("UPDATE t SET n = " + n + " WHERE id = 3");
      }
      pipeline.awaitEqual();
      pipeline.awaitAsserted(() -> assertCounts(scrape(exporter, pipeline)));
      assertThat(story).hasSizeBetween(3, 12);
      assertThat(linesOf(pipeline, log, logged))
          .hasSizeLessThanOrEqualTo(story.size() + 2)
          .noneMatch(line -> line.contains("] WARN "));

      Set<String> served =
          aCopyNamesTheTransactionThatHoldsItUp(pipeline, exporter, folder).keySet().stream()
              .map(name -> name.split(" ", -1)[0])
              .collect(Collectors.toSet());
      for (Path file :
          List.of(FILES.resolve("alerts.yml"), FILES.resolve("grafana-dashboard.json"))) {
        assertThat(
                METRIC.matcher(Files.readString(file)).results().map(MatchResult::group).toList())
            .as("%s", file)
            .isNotEmpty()
            .isSubsetOf(served);
      }
      assertThat(Files.readString(Servers.PROJECT.resolve("docs/operations.md")))
          .contains(
              served.stream()
                  .map(name -> name.replaceFirst("^tailrace_(source|sink)_", "") + '`')
                  .toList());

      theViewTellsHowFreshTheCopyIs(pipeline);

      pipeline.target().execute("ALTER TABLE t ADD CHECK (n >= 0)");
      pipeline.target().terminateConnections();
      pipeline.source().execute("INSERT INTO t VALUES (11, -1)");
      pipeline.awaitAsserted(
          () ->
              assertThat(scrape(exporter, pipeline))
                  .containsEntry("tailrace_sink_quarantined_rows", 1.0)
                  .hasEntrySatisfying(
                      "tailrace_sink_retries_total", retries -> assertThat(retries).isPositive()));
    }
  }

  /** Returns the metrics of that time. */
  private static Map<String, Double> aCopyNamesTheTransactionThatHoldsItUp(
      Pipeline pipeline, URI exporter, Path folder) throws Exception {
    TestDatabase target = pipeline.target();
    String role = Servers.uniqueName("watcher");
    target.execute(
        "CREATE ROLE " + role,
        "GRANT USAGE ON SCHEMA tailrace TO " + role,
        "GRANT SELECT ON ALL TABLES IN SCHEMA tailrace TO " + role);
    String url = target.uri().replace("postgres@", role + "@");
    try (Connection old = pipeline.source().connect();
        CommandRun watch = CommandRun.start(folder, "status", "--watch", "--target", url)) {
      String pid = Queries.text(old, "SELECT pg_backend_pid()");
      Queries.execute(old, "BEGIN; INSERT INTO t VALUES (100, 0)");
      pipeline.sourceSetting("resync.id", "1").startSource();
      String line = "public\\.t  .*waiting for .*\\b" + pid + "\\b";

      watch.awaitOutput("! Cannot connect to the target");
      target.execute("ALTER ROLE " + role + " LOGIN");
      watch.awaitAsserted(() -> assertThat(watch.output()).containsPattern(line));
      watch.pressCtrlC();
      assertThat(watch.awaitExit(130)).doesNotContain("\033", "Exception");
      assertThat(Commands.expect(0, "status", "--connect=" + pipeline.worker().url()))
          .containsPattern(line);
      Map<String, Double> metrics =
          Pipeline.patiently()
              .until(
                  () -> scrape(exporter, pipeline),
                  all -> all.getOrDefault("tailrace_sink_copy_waiting", 0.0) == 1);

      Queries.execute(old, "COMMIT");
      pipeline.awaitRows(
          "SELECT state, waiting_for IS NULL FROM tailrace.table_status", List.of("live|t"));
      pipeline.awaitEqual();
      return metrics;
    }
  }

  private static void assertCounts(Map<String, Double> metrics) {
    for (String side : List.of("tailrace_source_", "tailrace_sink_")) {
      assertThat(metrics)
          .containsEntry(side + "copied_rows_total", 7.0)
          .containsEntry(side + "changes_total insert", 3.0)
          .containsEntry(side + "changes_total update", (double) UPDATES)
          .containsEntry(side + "changes_total delete", 2.0)
          .containsEntry(side + "retries_total", 0.0)
          .containsEntry(side + "caught_up", 1.0);
      assertThat(metrics.get(side + "lag_seconds")).isBetween(0.0, 60.0);
    }
    assertThat(metrics)
        .containsEntry("tailrace_source_finished_tables", 1.0)
        .containsEntry("tailrace_sink_live_tables", 1.0);
    assertThat(metrics.get("tailrace_source_lag")).isNotNegative();
    assertThat(metrics.get("tailrace_source_retained_bytes")).isPositive();
  }

  /** With no change to carry, the position and the time move on all the same. */
  private static void theViewTellsHowFreshTheCopyIs(Pipeline pipeline) {
    String[] now =
        pipeline.source().queryOne("SELECT pg_current_wal_flush_lsn(), now()").split("\\|", -1);
    pipeline.awaitRows(
        "SELECT log, connected, live_tables, position::pg_lsn >= '%s', source_time >= '%s', lag < '1 minute' FROM tailrace.status"
            .formatted(now[0], now[1]),
        List.of(pipeline.topic() + "|t|1|t|t|t"));
  }

  private static URI attachExporter(Worker worker, int port) throws Exception {
    VirtualMachine jvm =
        VirtualMachine.attach(Long.toString(Servers.handle(worker.process()).pid()));
    try {
      jvm.loadAgent(
          Path.of("target", "jmx_prometheus_javaagent.jar").toAbsolutePath().toString(),
          "127.0.0.1:" + port + ":" + FILES.resolve("jmx-exporter.yml"));
    } finally {
      jvm.detach();
    }
    return URI.create("http://127.0.0.1:" + port + "/metrics");
  }

  /** The samples of the pipeline's connectors, by name and, after a space, operation. */
  private static Map<String, Double> scrape(URI exporter, Pipeline pipeline) throws IOException {
    Pattern sample =
        Pattern.compile(
            "(?m)^(\\w+)\\{connector=\""
                + pipeline.topic()
                + "-\\w+\"(?:,operation=\"(\\w+)\")?.*} (\\S+)$");
    Map<String, Double> samples = new HashMap<>();
    try (InputStream in = exporter.toURL().openStream()) {
      sample
          .matcher(new String(in.readAllBytes(), UTF_8))
          .results()
          .forEach(
              line ->
                  samples.put(
                      line.group(1) + (line.group(2) == null ? "" : " " + line.group(2)),
                      Double.valueOf(line.group(3))));
    }
    return samples;
  }

  /** What Tailrace has logged on the pipeline's threads, which are named after it. */
  private static List<String> linesOf(Pipeline pipeline, Path log, long from) throws IOException {
    try (InputStream in = Files.newInputStream(log)) {
      in.skipNBytes(from);
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.matches(".*" + pipeline.topic() + ".*] \\w+ io\\.tailrace.*"))
          .toList();
    }
  }
}
