package io.tailrace.source.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tailrace.postgres.testing.TestDatabase;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import javax.net.SocketFactory;

/** Sockets that show a test what one thread of the connector receives. */
public final class TappedSockets extends SocketFactory {
  private static final Map<String, Consumer<String>> TAPS = new ConcurrentHashMap<>();

  /** The setting that has a connector use them. */
  public static String setting(TestDatabase database) {
    return "connection.url=" + database.url() + "?socketFactory=" + TappedSockets.class.getName();
  }

  /** From now on, threads of this name hand the listener all that they read. It may throw. */
  public static void tap(String thread, Consumer<String> listener) {
    TAPS.put(thread, listener);
  }

  @Override
  public Socket createSocket() {
    return new Socket() {
      @Override
      public InputStream getInputStream() throws IOException {
        return new FilterInputStream(super.getInputStream()) {
          @Override
          public int read(byte[] bytes, int start, int length) throws IOException {
            int read = super.read(bytes, start, length);
            Consumer<String> listener = TAPS.get(Thread.currentThread().getName());
            if (listener != null && read > 0) {
              listener.accept(new String(bytes, start, read, ISO_8859_1));
            }
            return read;
          }
        };
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw new UnsupportedOperationException("The driver connects its sockets itself");
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw new UnsupportedOperationException("The driver connects its sockets itself");
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort) {
    throw new UnsupportedOperationException("The driver connects its sockets itself");
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
    throw new UnsupportedOperationException("The driver connects its sockets itself");
  }
}
