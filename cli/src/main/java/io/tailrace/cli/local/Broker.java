package io.tailrace.cli.local;

import static java.util.Map.entry;

import io.tailrace.cli.control.CommandException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.DescribeClusterOptions;

/** A one-node Kafka cluster. It takes up the data that an earlier one left in its folder. */
public final class Broker implements AutoCloseable {
  private final String address = Loopback.freeAddress();
  private final ChildJvm process;
  private final Admin admin;

  private Broker(Installation installation, Path folder, Settings settings) {
    process =
        new ChildJvm(
            installation,
            folder,
            "broker",
            BrokerMain.class.getName(),
            defaults(folder),
            settings,
            this::isServing);
    admin =
        Admin.create(
            Map.of(
                AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG,
                address,
                AdminClientConfig.RECONNECT_BACKOFF_MAX_MS_CONFIG,
                "200"));
  }

  public static Broker start(Installation installation, Path folder, Settings settings) {
    Broker broker = new Broker(installation, folder.toAbsolutePath(), settings);
    try {
      broker.process.start();
      return broker;
    } catch (RuntimeException e) {
      broker.close();
      throw e;
    }
  }

  private Map<String, String> defaults(Path folder) {
    String controller = Loopback.freeAddress();
    return Map.ofEntries(
        entry("process.roles", "broker,controller"),
        entry("node.id", "1"),
        entry("listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller),
        entry("controller.listener.names", "CONTROLLER"),
        entry("controller.quorum.voters", "1@" + controller),
        entry("log.dirs", folder.resolve("kafka").toString()),
        entry("offsets.topic.num.partitions", "1"),
        entry("offsets.topic.replication.factor", "1"),
        entry("transaction.state.log.num.partitions", "1"),
        entry("transaction.state.log.replication.factor", "1"),
        entry("transaction.state.log.min.isr", "1"),
        entry("group.initial.rebalance.delay.ms", "0"),
        entry("group.min.session.timeout.ms", "1000"),
        entry("log.cleaner.dedupe.buffer.size", "8388608"));
  }

  private boolean isServing() {
    try {
      return !admin
          .describeCluster(new DescribeClusterOptions().timeoutMs(1000))
          .nodes()
          .get()
          .isEmpty();
    } catch (ExecutionException e) {
      return false;
    } catch (InterruptedException e) {
      throw CommandException.interrupted(e);
    }
  }

  /** The value for {@code bootstrap.servers}. */
  public String address() {
    return address;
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
  }
}
