package io.tailrace.cli.local;

import static java.util.Map.entry;

import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.core.runtime.ReservedPorts;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A distributed Connect worker with the installation's plugins and Connect's JSON converter. */
public final class Worker implements AutoCloseable {

  private static final String CONVERTER = "org.apache.kafka.connect.json.JsonConverter";

  /** Lets {@link #foldersServing} tell a worker by its command line. */
  private static final String PORT_OPTION = "-Dtailrace.worker.port=";

  private static final ChildJvm.Program CONNECT =
      new ChildJvm.Program(
          "worker",
          "org.apache.kafka.connect.cli.ConnectDistributed",
          "org.apache.kafka.connect.runtime.rest.RestServer",
          "REST server listening at");

  private final ReservedPorts ports;
  private final ConnectClient client;
  private final ChildJvm process;

  private Worker(
      Distribution installation,
      Path folder,
      String bootstrap,
      String group,
      ServerOverrides settings,
      ReservedPorts ports)
      throws IOException {
    this.ports = ports;
    client =
        new ConnectClient(Loopback.url(ports.get(0)), settings.properties().get(LoginCheck.KEY));
    Map<String, String> defaults =
        Map.ofEntries(
            entry("bootstrap.servers", bootstrap),
            entry("listeners", client.url().toString()),
            entry("plugin.path", installation.plugins().toString()),
            entry("plugin.discovery", "service_load"),
            entry("key.converter", CONVERTER),
            entry("value.converter", CONVERTER),
            entry("group.id", group),
            entry("config.storage.topic", configTopic(group)),
            entry("config.storage.replication.factor", "1"),
            entry("offset.storage.topic", group + "-offsets"),
            entry("offset.storage.partitions", "1"),
            entry("offset.storage.replication.factor", "1"),
            entry("status.storage.topic", statusTopic(group)),
            entry("status.storage.partitions", "1"),
            entry("status.storage.replication.factor", "1"),
            // After a crash, the successor waits for these before it gets the tasks back.
            entry("scheduled.rebalance.max.delay.ms", "0"),
            entry("consumer.session.timeout.ms", "10000"));
    ServerOverrides marked = settings.withJvmOptions(PORT_OPTION + ports.get(0));
    process = new ChildJvm(installation, folder, CONNECT, defaults, marked, client::isHealthy);
    process.start();
  }

  /** Workers of one group share connectors and offsets. */
  public static Worker start(
      Distribution installation,
      Path folder,
      String bootstrap,
      String group,
      ServerOverrides settings) {
    Path absolute = folder.toAbsolutePath();
    return ReservedPorts.start(
        1, ports -> new Worker(installation, absolute, bootstrap, group, settings, ports));
  }

  /** The folders of this user's running workers on this port. */
  public static Stream<Path> foldersServing(int port) {
    Optional<String> user = ProcessHandle.current().info().user();
    return ProcessHandle.allProcesses()
        .map(ProcessHandle::info)
        .filter(process -> process.user().equals(user))
        .flatMap(process -> process.arguments().stream())
        .filter(arguments -> List.of(arguments).contains(PORT_OPTION + port))
        .map(arguments -> Path.of(arguments[arguments.length - 1]).resolveSibling(""));
  }

  public static String configTopic(String group) {
    return group + "-configs";
  }

  public static String statusTopic(String group) {
    return group + "-status";
  }

  public URI url() {
    return client.url();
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
    ports.close();
  }
}
