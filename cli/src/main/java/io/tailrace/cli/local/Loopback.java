package io.tailrace.cli.local;

import java.net.InetAddress;
import java.net.URI;
import org.apache.kafka.common.utils.Utils;

/** Addresses on the loopback interface. */
final class Loopback {
  private Loopback() {}

  static URI url(int port) {
    return URI.create("http://" + address(port));
  }

  static String address(int port) {
    return Utils.formatAddress(InetAddress.getLoopbackAddress().getHostAddress(), port);
  }
}
