package io.tailrace.testing.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.tailrace.cli.local.Broker;
import io.tailrace.cli.local.LocalLogin;
import io.tailrace.cli.local.ServerOverrides;
import io.tailrace.cli.local.Worker;
import io.tailrace.core.runtime.ReservedPorts;
import io.tailrace.postgres.Postmaster;
import io.tailrace.postgres.testing.TestServer;
import io.tailrace.testing.harness.Commands;
import io.tailrace.testing.harness.Pipeline;
import io.tailrace.testing.harness.Servers;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.Reader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Another program takes a port between its choice and the server's start. */
class TakenPortsIT {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final List<HttpServer> others = new ArrayList<>();
  private final List<String> requests = new CopyOnWriteArrayList<>();

  @TempDir private Path folder;

  @AfterEach
  void stopTheOthers() {
    others.forEach(other -> other.stop(0));
  }

  /** Among so many, ports that were chosen one by one would repeat, and be given to others. */
  @Test
  @EnabledOnOs(OS.LINUX)
  void reservedPortsDifferAndGoToNobodyElse() throws IOException {
    try (ReservedPorts reserved = ReservedPorts.start(500, ports -> ports)) {
      List<Integer> ports = IntStream.range(0, 500).mapToObj(reserved::get).toList();
      assertThat(ports).doesNotHaveDuplicates().allMatch(ReservedPorts::isFree);
      for (int i = 0; i < 1000; i++) {
        try (ServerSocket any = new ServerSocket(0, 1, LOOPBACK)) {
          assertThat(any.getLocalPort()).isNotIn(ports);
        }
      }
    }
  }

  @Test
  void theBrokerAndTheWorkerStartAgainOnOtherPorts() throws IOException {
    LocalLogin login = LocalLogin.random();
    try (Broker broker =
            startBesideAnother(
                "broker",
                jvm ->
                    Broker.start(
                        Servers.INSTALLATION,
                        folder,
                        login.guardBroker(jvm),
                        login.clientProperties("")));
        Worker worker =
            startBesideAnother(
                "worker",
                jvm ->
                    Worker.start(
                        Servers.INSTALLATION,
                        folder,
                        broker.address(),
                        "group",
                        login.guardWorker(jvm)))) {
      assertThat(worker.client().configs().keySet()).isEmpty();
      assertThat(requests).isEmpty();
    }
  }

  /** The JVM waits at its start until a file is removed. Its last listener's port goes then. */
  private <T> T startBesideAnother(String name, Function<ServerOverrides, T> start)
      throws IOException {
    Path paused = folder.resolve(name + ".paused");
    ServerOverrides jvm =
        ServerOverrides.SHORT_LIVED.withJvmOptions(
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:+PauseAtStartup",
            "-XX:PauseAtStartupFile=" + paused);
    CompletableFuture<T> server = CompletableFuture.supplyAsync(() -> start.apply(jvm));
    Pipeline.patiently().until(() -> Files.exists(paused));
    int taken = lastPort(name);
    take(taken);
    Files.delete(paused);
    Pipeline.patiently().until(() -> Files.deleteIfExists(paused) || server.isDone());
    T started = server.join();
    assertThat(lastPort(name)).isNotEqualTo(taken);
    return started;
  }

  private int lastPort(String name) throws IOException {
    Properties properties = new Properties();
    try (Reader file = Files.newBufferedReader(folder.resolve(name + ".properties"))) {
      properties.load(file);
    }
    return Integer.parseInt(properties.getProperty("listeners").replaceFirst(".*:", ""));
  }

  @Test
  void postgresStartsAgainWhateverHasItsPort() throws IOException {
    Path data = folder.resolve("data");
    List<TestServer> rivals = new ArrayList<>();
    ReservedPorts.Starter<EmbeddedPostgres> starter =
        ports -> {
          int port = ports.get(0);
          return Postmaster.start(
              data,
              port,
              () -> {
                Duration wait = Pipeline.PATIENCE;
                if (rivals.isEmpty()) {
                  rivals.add(TestServer.start(folder.resolve("rival"), port, Map.of()));
                } else if (others.isEmpty()) {
                  take(port);
                  wait = Duration.ofMillis(1);
                }
                return EmbeddedPostgres.builder()
                    .setDataDirectory(data)
                    .setCleanDataDirectory(false)
                    .setServerConfig("listen_addresses", "127.0.0.1")
                    .setConnectConfig("loginTimeout", "1")
                    .setPGStartupWait(wait)
                    .setPort(port)
                    .start();
              });
        };

    try (EmbeddedPostgres own = ReservedPorts.start(1, starter);
        TestServer rival = rivals.get(0)) {
      assertThat(own.getPort()).isNotIn(rival.port(), others.get(0).getAddress().getPort());
      assertThatThrownBy(() -> TestServer.start(folder.resolve("late"), own.getPort(), Map.of()))
          .hasMessageContaining("Another program has taken");
    }
  }

  @Test
  void thePortOfAKilledMirrorIsNotAsked() throws IOException {
    int port = take(0);
    Files.writeString(folder.resolve("login.properties"), "secret=old\nport=" + port);
    Files.createFile(folder.resolve("mirror.lock"));

    assertThat(Commands.expect(2, "status", "--state", folder.toString()))
        .contains("No mirror is running");
    assertThat(requests).isEmpty();
  }

  /** A program that says yes to every request. */
  private int take(int port) throws IOException {
    HttpServer other = HttpServer.create(new InetSocketAddress(LOOPBACK, port), 0);
    other.createContext(
        "/",
        exchange -> {
          requests.add(exchange.getRequestURI().toString());
          exchange.sendResponseHeaders(200, -1);
          exchange.close();
        });
    other.start();
    others.add(other);
    return other.getAddress().getPort();
  }
}
