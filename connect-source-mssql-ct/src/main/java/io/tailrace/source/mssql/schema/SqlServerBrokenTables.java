package io.tailrace.source.mssql.schema;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Json;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.catalog.CatalogDiff;
import io.tailrace.core.source.catalog.UnreadableTables;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.row.UnreadableTableException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, by the settings, what becomes of a table that cannot be followed: it is waited for, it
 * is broken, or it stops the task. Each poll checks again a cause that the catalog shows.
 */
public final class SqlServerBrokenTables {
  private static final Logger LOG = LoggerFactory.getLogger(SqlServerBrokenTables.class);

  private static final String NOTE = "hidden";

  /**
   * A table with rows that the login cannot see. A snapshot would lack them without an error, so
   * the offset keeps this until the operator asks for that snapshot.
   */
  record HiddenRows(String objectId, String schema, String name, String resyncId, String cause) {}

  private final SourceConfig config;
  private final boolean once;
  private final boolean writesLog;
  private final Set<String> warnedOf = new HashSet<>();

  /** By object id, as is {@link #hidden}. */
  private final UnreadableTables unreadable;

  private final Map<String, HiddenRows> hidden = new ConcurrentHashMap<>();
  private volatile boolean noteOutdated;

  SqlServerBrokenTables(SqlServerSettings settings, @Nullable SourceOffset from) {
    config = settings.shared();
    once = settings.once();
    writesLog = config.outputFormat() == SourceConfig.OutputFormat.LOG;
    unreadable = new UnreadableTables(once || !writesLog);
    String note = from == null ? "[]" : from.notes().getOrDefault(NOTE, "[]");
    for (HiddenRows table : Json.read(note, HiddenRows[].class)) {
      if (!config.resyncId().equals(table.resyncId())
          && config.resyncTables().includes(table.schema(), table.name())) {
        noteOutdated = true;
      } else {
        hidden.put(table.objectId(), table);
        unreadable.causes().put(table.objectId(), table.cause());
      }
    }
  }

  /** From any thread; the next poll declares it. Returns the cause as the operator reads it. */
  public String add(SqlServerTable table, UnreadableTableException failure) {
    String id = table.id();
    String cause = unreadable.add(id, String.valueOf(failure.getMessage()));
    if (failure.hidesRows()) {
      hidden.put(id, new HiddenRows(id, table.schema(), table.name(), config.resyncId(), cause));
      noteOutdated = true;
    }
    return cause;
  }

  /**
   * What keeps a tracked table from being mirrored. Throws unless the task may go on without it.
   *
   * @param defects those that the catalog shows
   */
  Optional<String> obstacle(SqlServerTable table, List<String> defects) {
    String cause = unreadable.causes().getOrDefault(table.id(), String.join("\n", defects));
    if (cause.isEmpty()) {
      return Optional.empty();
    }
    unreadable.permit(cause);
    return Optional.of(cause);
  }

  /** Precedes {@link #declare}, so that no offset lacks both the table and its note. */
  void store(Set<String> existing, Feed feed) {
    unreadable.causes().keySet().retainAll(existing);
    if (hidden.keySet().retainAll(existing) || noteOutdated) {
      noteOutdated = false;
      feed.note(NOTE, Json.write(List.copyOf(hidden.values())));
    }
  }

  /** Debezium's format cannot tell of a broken table, so there it counts as deselected. */
  void declare(String id, String label, String cause, CatalogDiff diff) {
    if (writesLog) {
      diff.addBroken(id, label, cause);
    }
  }

  /** Throws unless a snapshot may make up for the changes that a table has missed. */
  void permitLoss(String id, String label, String reason, Feed feed) {
    if (feed.streamingTables().contains(id)) {
      permitLoss("Table " + label + " cannot be followed: " + reason);
    }
  }

  void permitLoss(String cause) {
    if (config.onPositionLost() == SourceConfig.OnPositionLost.FAIL) {
      throw PositionLostException.expired(cause);
    }
  }

  /** Throws unless a table that is untracked or hidden can be waited for. Warns once. */
  void suspend(String id, String label, String cause) {
    String message = "Table " + label + " is not mirrored for now. " + cause;
    if (once) {
      throw new ConnectException(message);
    } else if (warnedOf.add(id)) {
      LOG.warn(message);
    }
  }

  void resume(String id) {
    warnedOf.remove(id);
  }
}
