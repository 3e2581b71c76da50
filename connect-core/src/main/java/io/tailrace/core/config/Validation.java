package io.tailrace.core.config;

import io.tailrace.core.runtime.DaemonThreads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a connector's checks within a time limit, and reports them in Connect's terms. */
public final class Validation {
  /** Below the 90 seconds after which Connect's REST API gives up. */
  private static final Duration LIMIT = Duration.ofSeconds(60);

  private static final Logger LOG = LoggerFactory.getLogger(Validation.class);

  private Validation() {}

  /**
   * Checks the keys and values, and only if they are sound the database.
   *
   * @param database may throw a {@link ConnectException}, which counts against the URL
   */
  public static Findings check(
      ConfigDef definition, Map<String, String> settings, Consumer<Findings> database) {
    Findings findings = new Findings();
    for (ConfigValue value : definition.validate(settings)) {
      value.errorMessages().stream().limit(1).forEach(text -> findings.error(value.name(), text));
    }
    for (String key : settings.keySet()) {
      KeySpelling.meant(key, definition.names())
          .ifPresent(
              meant -> findings.error(key, "Unknown key " + key + ". Did you mean " + meant + "?"));
    }
    if (findings.all().isEmpty()) {
      runBounded(() -> database.accept(findings), findings);
    }
    return findings;
  }

  private static void runBounded(Runnable check, Findings findings) {
    FutureTask<Boolean> task = new FutureTask<>(check, true);
    DaemonThreads.start("tailrace-check", task);
    try {
      task.get(LIMIT.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      findings.error(
          ConfigKeys.URL, Objects.requireNonNullElse(cause.getMessage(), cause.toString()));
    } catch (TimeoutException e) {
      findings.error(
          ConfigKeys.URL,
          "The database did not answer the checks within %s seconds. Check that the worker can reach it, and try again."
              .formatted(LIMIT.toSeconds()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      findings.error(ConfigKeys.URL, "The checks were interrupted. Try again.");
    } finally {
      task.cancel(true);
    }
  }

  /** The answer to {@code Connector.validate}. Warnings go to the log. */
  public static Config report(
      ConfigDef definition, Map<String, String> settings, Findings findings) {
    Map<String, ConfigValue> values = new LinkedHashMap<>();
    for (ConfigValue parsed : definition.validate(settings)) {
      values.put(
          parsed.name(),
          new ConfigValue(
              parsed.name(), parsed.value(), parsed.recommendedValues(), new ArrayList<>()));
    }
    for (Findings.Finding finding : findings.all()) {
      if (finding.error()) {
        values.computeIfAbsent(finding.key(), ConfigValue::new).addErrorMessage(finding.message());
      } else {
        LOG.warn("{}: {}", finding.key(), finding.message());
      }
    }
    return new Config(List.copyOf(values.values()));
  }
}
