package io.tailrace.testing.crash;

import io.tailrace.core.runtime.DaemonThreads;
import io.tailrace.testing.harness.Pipeline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A stand-in for the network before a loopback port, on which connections can go silent. */
final class Relay implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final int serverPort;
  private final ServerSocket listener = new ServerSocket(0, 50, LOOPBACK);
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private final Set<Socket> silent = ConcurrentHashMap.newKeySet();
  private volatile boolean lost;

  Relay(int serverPort) throws IOException {
    this.serverPort = serverPort;
    DaemonThreads.start("relay", this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  /**
   * The present connections carry nothing more, not even their end. New ones work. Returns once
   * something has been lost.
   */
  void silence() {
    lost = false;
    silent.addAll(open);
    Pipeline.patiently().alias("a silent link is used").until(() -> lost);
  }

  private void accept() {
    while (!listener.isClosed()) {
      try {
        Socket client = listener.accept();
        DaemonThreads.start("relay", () -> serve(client));
      } catch (IOException e) {
        // The relay was closed.
      }
    }
  }

  private void serve(Socket client) {
    try {
      Socket server = new Socket(LOOPBACK, serverPort);
      DaemonThreads.start("relay", () -> forward(server, client));
      forward(client, server);
    } catch (IOException serverIsDown) {
      end(client);
    }
  }

  private void forward(Socket from, Socket to) {
    open.add(from);
    byte[] buffer = new byte[16 << 10];
    try {
      to.setTcpNoDelay(true);
      for (int length = from.getInputStream().read(buffer);
          length > 0 && !silent.contains(from);
          length = from.getInputStream().read(buffer)) {
        to.getOutputStream().write(buffer, 0, length);
      }
    } catch (IOException e) {
      // One side has gone, which the other learns below.
    }
    if (silent.contains(from)) {
      lost = true;
    } else {
      end(from);
      end(to);
    }
  }

  private void end(Socket socket) {
    open.remove(socket);
    try {
      socket.close();
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    open.forEach(this::end);
  }
}
