package io.tailrace.core.source;

import io.tailrace.core.config.CheckableConnector;
import io.tailrace.core.config.ConfigKeys;
import io.tailrace.core.config.Findings;
import io.tailrace.core.config.Validation;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.runtime.Release;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.run.RuleMatchCache;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.ConnectorTransactionBoundaries;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceTask;
import org.jspecify.annotations.Nullable;

/** Maps Connect's connector calls onto a source's definition and checks. One log, so one task. */
public abstract class TailraceSourceConnector extends SourceConnector
    implements CheckableConnector {
  private Map<String, String> settings = Map.of();

  /** Checks the database without changing it, and within a time limit of its own. */
  protected abstract void checkDatabase(SourceConfig config, Findings findings) throws SQLException;

  @Override
  public String version() {
    return Release.VERSION;
  }

  @Override
  public void start(Map<String, String> settings) {
    this.settings = new HashMap<>(settings);
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(settings);
  }

  @Override
  public void stop() {}

  @Override
  public Findings check(Map<String, String> settings) {
    return Validation.check(
        config(),
        settings,
        findings -> {
          UnsafeSettings.check(settings, config().names(), findings);
          SourceConfig config = new SourceConfig(config(), settings);
          RuleMatchCache.recall(config);
          try {
            checkDatabase(config, findings);
            RuleMatchCache.validated(config);
          } catch (SQLException e) {
            findings.error(ConfigKeys.URL, "The database could not be checked: " + e.getMessage());
          }
        });
  }

  @Override
  public Config validate(Map<String, String> settings) {
    return Validation.report(config(), settings, check(settings));
  }

  @Override
  public boolean alterOffsets(
      Map<String, String> settings, Map<Map<String, ?>, Map<String, ?>> offsets) {
    SourceConfig config = new SourceConfig(config(), settings);
    offsets.forEach((partition, offset) -> checkEdit(config.topicPrefix(), partition, offset));
    // After a reset the source starts as a new one does, which only a snapshot makes safe.
    if (offsets.values().stream().anyMatch(Objects::isNull)
        && config.snapshotMode() != SourceConfig.SnapshotMode.INITIAL) {
      throw new ConnectException(
          "With this snapshot.mode the source would start over without a copy, and the target"
              + " could miss changes. Set snapshot.mode=initial first.");
    }
    return true;
  }

  @Override
  public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> settings) {
    // A poll can end inside a transaction, whose first rows a restart would then send again.
    boolean whole = is(settings, SourceTask.TRANSACTION_BOUNDARY_CONFIG, "connector");
    return whole || !is(settings, SourceConfig.OUTPUT_FORMAT, "debezium")
        ? ExactlyOnceSupport.SUPPORTED
        : ExactlyOnceSupport.UNSUPPORTED;
  }

  @Override
  public ConnectorTransactionBoundaries canDefineTransactionBoundaries(
      Map<String, String> settings) {
    return is(settings, SourceConfig.OUTPUT_FORMAT, "debezium")
        ? ConnectorTransactionBoundaries.SUPPORTED
        : ConnectorTransactionBoundaries.UNSUPPORTED;
  }

  /**
   * Allows what can lose nothing: an offset that a task once wrote, or under which no table
   * streams.
   */
  static void checkEdit(
      String topicPrefix, @Nullable Map<String, ?> partition, @Nullable Map<String, ?> offset) {
    if (offset == null) {
      return;
    }
    if (!SourceOffset.partition(topicPrefix).equals(partition)) {
      throw new ConnectException(
          "This connector has only the partition " + SourceOffset.partition(topicPrefix) + ".");
    }
    SourceOffset edited = SourceOffset.fromMap(offset);
    if (!edited.streaming().isEmpty() && !edited.seal().equals(offset.get(SourceOffset.SEAL))) {
      throw new ConnectException(
          "The position %s is not one that this source reached, and changes before it could be skipped. Give an offset exactly as it was read, or reset the offsets to copy everything afresh."
              .formatted(edited.position()));
    }
  }

  private static boolean is(Map<String, String> settings, String key, String value) {
    return value.equalsIgnoreCase(Objects.toString(settings.get(key), "").strip());
  }
}
