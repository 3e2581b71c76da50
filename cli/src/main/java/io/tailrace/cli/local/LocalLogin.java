package io.tailrace.cli.local;

import io.tailrace.cli.rest.ConnectClient;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;

/** What a broker and a worker ask of their clients. Every user of a machine can reach loopback. */
public record LocalLogin(String secret) {
  private static final String USER = "tailrace";
  private static final String PROTOCOL = "SASL_PLAINTEXT";
  private static final String MECHANISM = "PLAIN";
  private static final SecureRandom RANDOM = new SecureRandom();

  public static LocalLogin random() {
    byte[] bytes = new byte[32];
    RANDOM.nextBytes(bytes);
    return new LocalLogin(HexFormat.of().formatHex(bytes));
  }

  /** A client of the worker that listens on this port of loopback. */
  public ConnectClient connectClient(int port) {
    return new ConnectClient(Loopback.url(port), basic());
  }

  /** For HTTP's basic authentication. */
  String basic() {
    return USER + ":" + secret;
  }

  Map<String, String> brokerProperties() {
    String jaas = jaas(" user_" + USER + "=\"" + secret + "\"");
    return Map.of(
        "listener.security.protocol.map", "BROKER:" + PROTOCOL + ",CONTROLLER:" + PROTOCOL,
        "sasl.enabled.mechanisms", MECHANISM,
        "sasl.mechanism.inter.broker.protocol", MECHANISM,
        "sasl.mechanism.controller.protocol", MECHANISM,
        "listener.name.broker.plain.sasl.jaas.config", jaas,
        "listener.name.controller.plain.sasl.jaas.config", jaas);
  }

  /** For a Kafka client whose keys have this prefix. */
  Map<String, String> clientProperties(String prefix) {
    return Map.of(
        prefix + "security.protocol", PROTOCOL,
        prefix + "sasl.mechanism", MECHANISM,
        prefix + "sasl.jaas.config", jaas(""));
  }

  private String jaas(String accepted) {
    return "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"%s\"%s;"
        .formatted(USER, secret, accepted);
  }

  @Override
  public String toString() {
    return USER;
  }
}
