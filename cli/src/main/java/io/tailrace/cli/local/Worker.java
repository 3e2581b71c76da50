package io.tailrace.cli.local;

import static java.util.Map.entry;

import io.tailrace.cli.rest.ConnectClient;
import java.net.URI;
import java.nio.file.Path;
import java.util.Map;

/** A distributed Connect worker with the installation's plugins and Connect's JSON converter. */
public final class Worker implements AutoCloseable {
  private static final String MAIN_CLASS = "org.apache.kafka.connect.cli.ConnectDistributed";
  private static final String CONVERTER = "org.apache.kafka.connect.json.JsonConverter";

  private final URI url = URI.create("http://" + Loopback.freeAddress());
  private final ConnectClient client = new ConnectClient(url);
  private final ChildJvm process;

  private Worker(
      Installation installation, Path folder, String bootstrap, String group, Settings settings) {
    Map<String, String> defaults =
        Map.ofEntries(
            entry("bootstrap.servers", bootstrap),
            entry("listeners", url.toString()),
            entry("plugin.path", installation.plugins().toString()),
            entry("plugin.discovery", "service_load"),
            entry("key.converter", CONVERTER),
            entry("value.converter", CONVERTER),
            entry("group.id", group),
            entry("config.storage.topic", group + "-configs"),
            entry("config.storage.replication.factor", "1"),
            entry("offset.storage.topic", group + "-offsets"),
            entry("offset.storage.partitions", "1"),
            entry("offset.storage.replication.factor", "1"),
            entry("status.storage.topic", group + "-status"),
            entry("status.storage.partitions", "1"),
            entry("status.storage.replication.factor", "1"),
            // After a crash, the successor waits for these before it gets the tasks back.
            entry("scheduled.rebalance.max.delay.ms", "0"),
            entry("consumer.session.timeout.ms", "10000"));
    process =
        new ChildJvm(
            installation, folder, "worker", MAIN_CLASS, defaults, settings, client::isHealthy);
  }

  /** Starts a worker. Workers of one group share their connectors and offsets. */
  public static Worker start(
      Installation installation, Path folder, String bootstrap, String group, Settings settings) {
    Worker worker = new Worker(installation, folder.toAbsolutePath(), bootstrap, group, settings);
    worker.process.start();
    return worker;
  }

  public URI url() {
    return url;
  }

  public ConnectClient client() {
    return client;
  }

  public ChildJvm process() {
    return process;
  }

  @Override
  public void close() {
    process.stop();
  }
}
