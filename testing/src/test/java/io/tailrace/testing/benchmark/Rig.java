package io.tailrace.testing.benchmark;

import io.tailrace.cli.control.Cleanup;
import io.tailrace.cli.local.Broker;
import io.tailrace.cli.local.ServerOverrides;
import io.tailrace.cli.local.Worker;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.testing.harness.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/**
 * The servers of a benchmark. Each contender has its own workers, which stay warm between runs
 * unless they are to be fresh.
 */
final class Rig {
  static final Path FOLDER = Path.of("target", "benchmark").toAbsolutePath();

  private static final Map<String, String> POSTGRES =
      Map.of(
          "fsync", "on",
          "full_page_writes", "on",
          "shared_buffers", "512MB",
          "max_wal_size", "4GB",
          // By default a subscription waits five seconds before it starts a worker again.
          "wal_retrieve_retry_interval", "100ms");

  private final Cleanup cleanup;
  private final Options options;
  private final TestServer sources;
  private final TestServer targets;
  private final Broker broker;
  private final Map<Contender, List<Worker>> workers = new EnumMap<>(Contender.class);

  Rig(Cleanup cleanup, Options options) throws IOException {
    this.cleanup = cleanup;
    this.options = options;
    Utils.delete(FOLDER.toFile());
    Map<String, String> settings = new HashMap<>(POSTGRES);
    settings.putAll(options.postgres);
    sources = cleanup.open(() -> TestServer.start(settings));
    targets = cleanup.open(() -> TestServer.start(settings));
    cleanup.add(() -> Utils.delete(FOLDER.resolve("kafka").toFile()));
    broker =
        cleanup.open(
            () ->
                Broker.start(
                    Servers.INSTALLATION,
                    FOLDER,
                    ServerOverrides.STOCK.withJvmOptions("-Xms1g"),
                    Map.of()));
  }

  /** Precedes each trial. */
  void provideWorkers(Contender contender) throws IOException {
    List<Worker> own = workers.computeIfAbsent(contender, first -> new ArrayList<>());
    while (contender != Contender.SUBSCRIPTION && own.size() < options.pipelines) {
      own.add(cleanup.open(() -> startWorker(contender, contender + "-" + own.size())));
    }
  }

  /** Follows each trial. */
  void releaseWorkers(Contender contender) {
    if (options.fresh) {
      workers.remove(contender).forEach(Worker::close);
    }
  }

  /** With the heap and the collector of Kafka's own start script. */
  private Worker startWorker(Contender contender, String name) {
    Path folder = FOLDER.resolve(name);
    ServerOverrides settings =
        ServerOverrides.STOCK.withJvmOptions(
            "-Xms256m",
            "-Xmx" + options.heap,
            "-XX:+UseG1GC",
            "-XX:MaxGCPauseMillis=20",
            "-XX:InitiatingHeapOccupancyPercent=35",
            "-Xlog:gc:file=" + folder.resolve("gc.log") + "::filecount=0");
    if (options.jfr) {
      settings =
          settings.withJvmOptions(
              "-XX:+UnlockDiagnosticVMOptions",
              "-XX:+DebugNonSafepoints",
              "-XX:StartFlightRecording=settings=profile,filename=" + folder.resolve("worker.jfr"));
    }
    if (contender != Contender.TAILRACE) {
      settings = Servers.withPlugins(settings, Servers.DEBEZIUM);
    }
    return Worker.start(
        Servers.INSTALLATION, folder, broker.address(), Servers.uniqueName(name), settings);
  }

  /** Fresh databases with the script's tables and first rows, and an engine between them. */
  Lane prepare(Contender contender, int index, Script script) throws IOException {
    Duration distance =
        Duration.ofMillis(Math.max(options.distanceMillis, script.distanceMillis()));
    TestDatabase source = sources.createDatabase();
    TestDatabase target = targets.createDatabase();
    source.execute(script.schema(), script.workloads().get(0).sql());
    if (contender == Contender.SUBSCRIPTION) {
      int distantSources = DelayedLink.to(sources.port(), distance);
      return new Lane(
          source, target, new SubscriptionEngine(script, source, target, distantSources));
    }
    if (contender != Contender.TAILRACE) {
      target.execute(script.schema());
    }
    if (!contender.hasOurSink()) {
      source.execute(script.debezium());
    }
    int distantTargets = DelayedLink.to(targets.port(), distance);
    String prefix = "bench_" + source.name();
    Map<String, String> sourceConfig = contender.sourceConfig(source, prefix);
    Map<String, String> sinkConfig =
        contender.sinkConfig(source, new TestDatabase(distantTargets, target.name()), prefix);
    if (contender == Contender.TAILRACE) {
      int partitions = script.has(Recopy.NAME) ? Recopy.PARTITIONS : options.partitions;
      sourceConfig.put(SourceConfig.COPY_PARTITIONS, Integer.toString(partitions));
    }
    sourceConfig.putAll(contender.hasOurSource() ? options.source : Map.of());
    sinkConfig.putAll(contender.hasOurSink() ? options.sink : Map.of());
    Worker worker = workers.get(contender).get(index);
    ConnectEngine engine = new ConnectEngine(broker, worker.client(), sourceConfig, sinkConfig);
    if (!options.fresh || options.alone) {
      engine.startSink();
    }
    return new Lane(source, target, engine);
  }

  /** The processes that work for the contender, by role. */
  Map<String, List<ProcessHandle>> processes(Contender contender) {
    Map<String, List<ProcessHandle>> roles = new LinkedHashMap<>();
    roles.put("source", List.of(postmaster(sources)));
    if (contender != Contender.SUBSCRIPTION) {
      roles.put(
          "worker", workers.get(contender).stream().map(w -> Servers.handle(w.process())).toList());
      roles.put("broker", List.of(Servers.handle(broker.process())));
    }
    roles.put("target", List.of(postmaster(targets)));
    return roles;
  }

  /** The heap of the contender's first worker after each collection so far. */
  List<Integer> heap(Contender contender) throws IOException {
    return contender == Contender.SUBSCRIPTION
        ? List.of()
        : Usage.heapAfterCollections(FOLDER.resolve(contender + "-0/gc.log"));
  }

  long bytesInKafka() {
    return Servers.bytesInTopics(broker, topic -> topic.startsWith("bench_"));
  }

  String postgresVersion() {
    return sources.database("postgres").queryOne("SHOW server_version");
  }

  private static ProcessHandle postmaster(TestServer server) {
    String pid =
        server
            .database("postgres")
            .queryOne("SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)");
    return ProcessHandle.of(Long.parseLong(pid)).orElseThrow();
  }
}
