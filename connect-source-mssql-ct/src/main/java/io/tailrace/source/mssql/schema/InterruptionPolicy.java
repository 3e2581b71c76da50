package io.tailrace.source.mssql.schema;

import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.SourceConfig.OnPositionLost;
import io.tailrace.source.mssql.config.SqlServerSettings;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the settings make of one table that cannot be followed, in a database that has gone on. */
final class InterruptionPolicy {
  private static final Logger LOG = LoggerFactory.getLogger(InterruptionPolicy.class);

  private final SqlServerSettings settings;
  private final Set<String> warnedOf = new HashSet<>();

  InterruptionPolicy(SqlServerSettings settings) {
    this.settings = settings;
  }

  /** Returns if a copy may make up for the changes that a table has missed. */
  void permitLoss(String id, String label, String reason, Feed feed) {
    if (settings.onPositionLost() == OnPositionLost.FAIL && feed.streamingTables().contains(id)) {
      throw PositionLostException.expired("Table " + label + " cannot be followed: " + reason);
    }
  }

  /** Returns if the table can be waited for. */
  void suspend(String id, String label, String cause) {
    String message = "Table " + label + " is not mirrored for now. " + cause;
    if (settings.mode() == SqlServerSettings.Mode.ONCE) {
      throw new ConnectException(message);
    }
    if (warnedOf.add(id)) {
      LOG.warn(message);
    }
  }

  void resume(String id) {
    warnedOf.remove(id);
  }
}
