package io.tailrace.testing.harness;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import io.tailrace.core.runtime.ReservedPorts;
import io.tailrace.postgres.testing.TestDatabase;
import io.tailrace.postgres.testing.TestServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;

/** A PostgreSQL server that a test may crash, copy and restore. It keeps its port throughout. */
public final class OwnServer implements AutoCloseable {
  private final Path folder;
  private final Map<String, String> settings;
  private final ReservedPorts ports;
  private TestServer server;

  private record Started(ReservedPorts ports, TestServer server) {}

  /** Takes up the data in the folder, if there is any. Closing deletes it. */
  public OwnServer(Path folder, Map<String, String> settings) {
    this.folder = folder;
    this.settings = settings;
    Started first =
        ReservedPorts.start(
            1, free -> new Started(free, TestServer.start(folder, free.get(0), settings)));
    this.ports = first.ports();
    this.server = first.server();
  }

  public int port() {
    return server.port();
  }

  public TestDatabase createDatabase() {
    return server.createDatabase();
  }

  public void start() {
    try {
      server = TestServer.start(folder, port(), settings);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** As {@code pg_ctl stop -m immediate}: no checkpoint, and no last word to any client. */
  public void crash() throws IOException {
    long pid = Long.parseLong(Files.readAllLines(folder.resolve("postmaster.pid")).get(0));
    Servers.signal(ProcessHandle.of(pid).orElseThrow(), "QUIT");
    Pipeline.patiently().until(() -> Files.notExists(folder.resolve("postmaster.pid")));
    // Frees the folder. The library logs that it found nothing to stop.
    server.close();
  }

  /** Stops, copies its files as a disk snapshot would, slots included, and starts again. */
  public void backUpTo(Path backup) throws IOException {
    server.close();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.toList()) {
        Files.copy(file, backup.resolve(folder.relativize(file)), COPY_ATTRIBUTES);
      }
    }
    start();
  }

  /** Goes back to a backup, which is used up. */
  public void restoreFrom(Path backup) throws IOException {
    server.close();
    Utils.delete(folder.toFile());
    Files.move(backup, folder);
    start();
  }

  @Override
  public void close() {
    try (ports) {
      server.close();
      Utils.delete(folder.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
