package io.tailrace.postgres;

import io.tailrace.core.runtime.ReservedPorts;
import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Tells whether a local server has got its port. Its launcher takes any answer there for a yes. */
public final class Postmaster {
  /** The launcher does not let go of this lock when it gives up. */
  private static final String LAUNCHERS_LOCK = "epg-lock";

  /** Starts the server, and waits until PostgreSQL answers on its port. */
  public interface Launcher<T> {
    T launch() throws IOException;
  }

  private Postmaster() {}

  /**
   * Starts the server of a data folder.
   *
   * @throws BindException if another program has the port
   */
  public static <T extends Closeable> T start(Path data, int port, Launcher<T> launcher)
      throws IOException {
    requireFree(port);
    T server;
    try {
      server = launcher.launch();
    } catch (IOException e) {
      if (!isServing(data)) {
        Files.deleteIfExists(data.resolve(LAUNCHERS_LOCK));
        requireFree(port);
      }
      throw e;
    }
    if (!isServing(data)) {
      server.close();
      throw taken(port);
    }
    return server;
  }

  /** The file names the address, in its sixth line, only once the server listens on it. */
  private static boolean isServing(Path data) {
    try {
      return Files.readAllLines(data.resolve("postmaster.pid")).stream()
          .skip(5)
          .limit(1)
          .anyMatch(address -> !address.isBlank());
    } catch (IOException gone) {
      return false;
    }
  }

  private static void requireFree(int port) throws BindException {
    if (!ReservedPorts.isFree(port)) {
      throw taken(port);
    }
  }

  private static BindException taken(int port) {
    return new BindException("Another program has taken PostgreSQL's port " + port + ".");
  }
}
