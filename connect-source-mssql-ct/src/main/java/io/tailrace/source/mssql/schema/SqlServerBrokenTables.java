package io.tailrace.source.mssql.schema;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Json;
import io.tailrace.core.selection.NamePattern;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.row.UnreadableTableException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * The tables that cannot be mirrored. Each poll looks again at a cause that the catalog shows. One
 * that only reading has shown holds for the run, as nothing but a new copy could tell that it is
 * gone.
 */
public final class SqlServerBrokenTables {
  private static final String NOTE = "hidden";

  /**
   * A table with rows that the login cannot see. A copy would lack them without an error, so this
   * outlasts the run, until the operator asks for that copy.
   */
  record Hiding(String objectId, String schema, String name, String resyncId, String cause) {}

  private final SourceConfig config;
  private final boolean once;

  /** Both by object id. */
  private final Map<String, String> unreadable = new ConcurrentHashMap<>();

  private final Map<String, Hiding> hiding = new ConcurrentHashMap<>();
  private volatile boolean noteOutdated;

  SqlServerBrokenTables(
      SourceConfig config, SqlServerSettings settings, @Nullable SourceOffset from) {
    this.config = config;
    once = settings.mode() == SqlServerSettings.Mode.ONCE;
    String note = from == null ? null : from.notes().get(NOTE);
    for (Hiding table : Json.read(note == null ? "[]" : note, Hiding[].class)) {
      if (isAskedFor(table)) {
        noteOutdated = true;
      } else {
        hiding.put(table.objectId(), table);
        unreadable.put(table.objectId(), table.cause());
      }
    }
  }

  private boolean isAskedFor(Hiding table) {
    List<NamePattern> patterns = config.resyncTables().included();
    return !config.resyncId().equals(table.resyncId())
        && (patterns.isEmpty()
            || patterns.stream().anyMatch(it -> it.matches(table.schema(), table.name())));
  }

  /** Returns unless nobody would learn of the table: only a log carries it, to a running sink. */
  void permit(String cause) {
    if (once || !writesLog()) {
      throw new ConnectException(cause);
    }
  }

  /** From any thread; the next poll declares it. Returns the cause as the operator reads it. */
  public String add(SqlServerTable table, UnreadableTableException failure) {
    String cause =
        String.valueOf(failure.getMessage()).replaceFirst("\\.$", "")
            + "; then run `tailrace resync` for the table.";
    permit(cause);
    unreadable.put(table.id(), cause);
    if (failure.hidesRows()) {
      hiding.put(
          table.id(),
          new Hiding(table.id(), table.schema(), table.name(), config.resyncId(), cause));
      noteOutdated = true;
    }
    return cause;
  }

  Optional<String> whyUnreadable(SqlServerTable table) {
    return Optional.ofNullable(unreadable.get(table.id()));
  }

  /** Precedes {@link #declare}, so that no offset lacks both the table and its note. */
  void store(Set<String> existing, Feed feed) {
    unreadable.keySet().retainAll(existing);
    if (hiding.keySet().retainAll(existing) || noteOutdated) {
      noteOutdated = false;
      feed.note(NOTE, Json.write(List.copyOf(hiding.values())));
    }
  }

  void declare(String id, String label, String cause, Feed feed) {
    if (writesLog()) {
      feed.markBroken(id, label, cause);
    } else {
      feed.forget(id);
    }
  }

  private boolean writesLog() {
    return config.outputFormat() == SourceConfig.OutputFormat.LOG;
  }
}
