package io.tailrace.cli.local;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a caller adds to the set-up of a broker or a worker. Later values win.
 *
 * @param properties Kafka's or Connect's own keys; they are written to disk
 * @param environment variables of the process; the place for secrets
 */
public record ServerOverrides(
    List<String> jvmOptions, Map<String, String> properties, Map<String, String> environment) {
  public static final ServerOverrides STOCK = new ServerOverrides(List.of(), Map.of(), Map.of());

  /** For a JVM that ends before the optimising compiler would have paid for itself. */
  public static final ServerOverrides SHORT_LIVED =
      STOCK.withJvmOptions("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms128m");

  public ServerOverrides withJvmOptions(String... options) {
    return new ServerOverrides(
        Stream.concat(jvmOptions.stream(), Stream.of(options)).toList(), properties, environment);
  }

  public ServerOverrides with(String key, String value) {
    return with(Map.of(key, value));
  }

  ServerOverrides with(Map<String, String> added) {
    Map<String, String> more = new HashMap<>(properties);
    more.putAll(added);
    return new ServerOverrides(jvmOptions, Map.copyOf(more), environment);
  }
}
