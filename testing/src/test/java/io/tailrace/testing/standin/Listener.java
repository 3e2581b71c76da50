package io.tailrace.testing.standin;

import io.tailrace.core.runtime.DaemonThreads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves each client of a loopback port on a thread of its own, until the JVM ends. */
public final class Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Listener.class);

  /** Talks to one client. Its socket is closed afterwards. */
  public interface Service {
    void serve(Socket client) throws IOException, InterruptedException;
  }

  private Listener() {}

  /** Returns the {@code host:port} that it listens on. */
  public static String start(String name, Service service) {
    try {
      ServerSocket socket = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
      DaemonThreads.start(name, () -> accept(socket, name, service));
      return "127.0.0.1:" + socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void accept(ServerSocket socket, String name, Service service) {
    try (socket) {
      while (true) {
        Socket client = socket.accept();
        DaemonThreads.start(name, () -> serve(client, service));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void serve(Socket client, Service service) {
    try (client) {
      service.serve(client);
    } catch (IOException | UncheckedIOException | InterruptedException ended) {
      LOG.debug("The client left, or its connection was dropped on purpose", ended);
    }
  }
}
