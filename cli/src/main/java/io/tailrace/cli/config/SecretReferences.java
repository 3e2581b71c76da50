package io.tailrace.cli.config;

import io.tailrace.cli.control.CommandException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.common.config.provider.ConfigProvider;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.EnvVarConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;

/** The references to secrets, such as <code>${env:NAME}</code>, that a worker fills in. */
public final class SecretReferences {
  private SecretReferences() {}

  /**
   * Fills in what Kafka's own providers find on this machine, under their usual names. Only for the
   * user's own files: a configuration from elsewhere could have local secrets sent to any server.
   */
  public static Map<String, String> resolve(Map<String, String> settings) {
    Map<String, ConfigProvider> providers =
        Map.of(
            "env", new EnvVarConfigProvider(),
            "file", new FileConfigProvider(),
            "directory", new DirectoryConfigProvider());
    providers.values().forEach(provider -> provider.configure(Map.of()));
    try {
      Map<String, String> resolved = new ConfigTransformer(providers).transform(settings).data();
      List<String> open = in(resolved);
      if (!open.isEmpty()) {
        throw new CommandException(
            "The placeholder in " + String.join(", ", open) + " has no value on this machine.");
      }
      return resolved;
    } catch (ConfigException e) {
      throw new CommandException("A placeholder cannot be filled in: " + e.getMessage(), e);
    }
  }

  /** The keys whose values hold a placeholder. */
  public static List<String> in(Map<String, String> settings) {
    Predicate<String> refers = ConfigTransformer.DEFAULT_PATTERN.asPredicate();
    return settings.keySet().stream()
        .filter(key -> refers.test(Objects.toString(settings.get(key), "")))
        .sorted()
        .toList();
  }
}
