package io.tailrace.cli.local;

import static java.util.Map.entry;

import io.tailrace.core.runtime.ReservedPorts;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;

/** A one-node Kafka cluster. It takes up the data that an earlier one left in its folder. */
public final class Broker implements AutoCloseable {
  private static final String DATA = "kafka";

  private static final ChildJvm.Program KAFKA =
      new ChildJvm.Program(
          "broker",
          BrokerMain.class.getName(),
          "kafka.server.KafkaRaftServer",
          "Kafka Server started");

  private final ReservedPorts ports;
  private final ChildJvm process;
  private final Admin admin;

  private Broker(
      Distribution installation,
      Path folder,
      ServerOverrides settings,
      Map<String, String> client,
      ReservedPorts ports)
      throws IOException {
    this.ports = ports;
    // Kafka has started only when it serves.
    process = new ChildJvm(installation, folder, KAFKA, defaults(folder), settings, () -> true);
    process.start();
    Map<String, Object> config = new HashMap<>(client);
    config.put(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG, address());
    config.put(AdminClientConfig.RECONNECT_BACKOFF_MAX_MS_CONFIG, "200");
    admin = Admin.create(config);
  }

  /** Its {@link #admin} gets the client's properties: a login, if the settings ask for one. */
  public static Broker start(
      Distribution installation,
      Path folder,
      ServerOverrides settings,
      Map<String, String> client) {
    return ReservedPorts.start(
        2, ports -> new Broker(installation, folder.toAbsolutePath(), settings, client, ports));
  }

  /** Where the broker of this folder keeps the first partition of a topic. */
  public static Path partitionFolder(Path folder, String topic) {
    return folder.resolve(DATA).resolve(topic + "-0");
  }

  private Map<String, String> defaults(Path folder) {
    String controller = Loopback.address(ports.get(1));
    return Map.ofEntries(
        entry("process.roles", "broker,controller"),
        entry("node.id", "1"),
        entry("listeners", "BROKER://" + address() + ",CONTROLLER://" + controller),
        entry("listener.security.protocol.map", "BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT"),
        entry("inter.broker.listener.name", "BROKER"),
        entry("controller.listener.names", "CONTROLLER"),
        entry("controller.quorum.voters", "1@" + controller),
        entry("log.dirs", folder.resolve(DATA).toString()),
        entry("offsets.topic.num.partitions", "1"),
        entry("offsets.topic.replication.factor", "1"),
        entry("transaction.state.log.num.partitions", "1"),
        entry("transaction.state.log.replication.factor", "1"),
        entry("transaction.state.log.min.isr", "1"),
        entry("group.initial.rebalance.delay.ms", "0"),
        entry("group.min.session.timeout.ms", "1000"),
        entry("log.cleaner.dedupe.buffer.size", "8388608"));
  }

  /** The value for {@code bootstrap.servers}. */
  public String address() {
    return Loopback.address(ports.get(0));
  }

  /** A client that is closed with the broker. */
  public Admin admin() {
    return admin;
  }

  public ChildJvm process() {
    return process;
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    process.stop();
    ports.close();
  }
}
