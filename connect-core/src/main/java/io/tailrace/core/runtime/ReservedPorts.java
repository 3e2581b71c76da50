package io.tailrace.core.runtime;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/**
 * Distinct loopback ports for a server in another process. Each is held by a socket that does not
 * listen. Linux then gives it to nobody who asks for any free port, also while the server is down,
 * yet lets the server listen on it. A program that asks for that very port can still take it.
 */
public final class ReservedPorts implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final int TRIES = 5;

  private final List<Socket> holders = new ArrayList<>();
  private final List<Integer> ports = new ArrayList<>();

  /** Starts a server, which closes the ports when it is closed. */
  public interface Starter<T> {
    /**
     * Returns once it serves.
     *
     * @throws BindException if another program has one of the ports
     */
    T start(ReservedPorts ports) throws IOException;
  }

  private ReservedPorts() {}

  /** Starts a server on this many ports, and again on others if one was taken meanwhile. */
  public static <T> T start(int count, Starter<T> starter) {
    for (int tries = 1; ; tries++) {
      ReservedPorts reserved = new ReservedPorts();
      try {
        reserved.reserve(count);
        return starter.start(reserved);
      } catch (IOException e) {
        reserved.close();
        if (!(e instanceof BindException) || tries == TRIES) {
          throw new UncheckedIOException(e);
        }
      } catch (RuntimeException e) {
        reserved.close();
        throw e;
      }
    }
  }

  private void reserve(int count) throws IOException {
    while (ports.size() < count) {
      Socket holder = new Socket();
      holders.add(holder);
      holder.setReuseAddress(true);
      holder.bind(new InetSocketAddress(LOOPBACK, 0));
      ports.add(holder.getLocalPort());
    }
    // On other systems a holder would shut the server out as well.
    if (!ports.stream().allMatch(ReservedPorts::isFree)) {
      close();
    }
  }

  /** Whether a server could listen on the port now. Do not ask while one is starting on it. */
  public static boolean isFree(int port) {
    try (ServerSocket probe = new ServerSocket(port, 1, LOOPBACK)) {
      return probe.isBound();
    } catch (IOException taken) {
      return false;
    }
  }

  public int get(int index) {
    return ports.get(index);
  }

  @Override
  public void close() {
    try {
      for (Socket holder : holders) {
        holder.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
