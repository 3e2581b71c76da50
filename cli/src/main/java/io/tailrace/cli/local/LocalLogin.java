package io.tailrace.cli.local;

import io.tailrace.cli.rest.ConnectClient;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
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

  private String basic() {
    return USER + ":" + secret;
  }

  /** For a broker whose every listener wants the login, which it writes into its folder. */
  public ServerOverrides guardBroker(ServerOverrides settings) {
    String jaas = jaas(" user_" + USER + "=\"" + secret + "\"");
    return settings.with(
        Map.of(
            "listener.security.protocol.map",
            "BROKER:" + PROTOCOL + ",CONTROLLER:" + PROTOCOL,
            "sasl.enabled.mechanisms",
            MECHANISM,
            "sasl.mechanism.inter.broker.protocol",
            MECHANISM,
            "sasl.mechanism.controller.protocol",
            MECHANISM,
            "listener.name.broker.plain.sasl.jaas.config",
            jaas,
            "listener.name.controller.plain.sasl.jaas.config",
            jaas));
  }

  /** For the only worker of a group. It gives the login to Kafka, and wants it of its clients. */
  public ServerOverrides guardWorker(ServerOverrides settings) {
    ServerOverrides guarded =
        settings
            .with("rest.extension.classes", LoginCheck.class.getName())
            .with(LoginCheck.KEY, basic());
    for (String client : List.of("", "producer.", "consumer.", "admin.")) {
      guarded = guarded.with(clientProperties(client));
    }
    return guarded;
  }

  /** For a Kafka client whose keys have this prefix. */
  public Map<String, String> clientProperties(String prefix) {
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
