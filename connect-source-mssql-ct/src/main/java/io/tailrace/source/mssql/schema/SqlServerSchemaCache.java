package io.tailrace.source.mssql.schema;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceConfig.OnPositionLost;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.TableDefects;
import io.tailrace.source.mssql.schema.ListedTables.Listed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The tables as the log knows them. Change Tracking records no DDL, so every poll compares them
 * with the catalog, and tells the feed what differs. Copy threads only read.
 */
public final class SqlServerSchemaCache {
  private final SqlServerSettings settings;
  private final ListedTables listed;
  private final InterruptionPolicy interruptions;
  private final DepartedTables departures;
  private final SqlServerBrokenTables broken;

  /** By their ids in the log. */
  private final Map<String, MappedTable> followed = new ConcurrentHashMap<>();

  private boolean settled;

  public SqlServerSchemaCache(
      SourceConfig config, SqlServerSettings settings, @Nullable SourceOffset from) {
    this.settings = settings;
    listed = new ListedTables(from);
    interruptions = new InterruptionPolicy(settings);
    broken = new SqlServerBrokenTables(config, settings, from);
    departures = new DepartedTables(listed, settings.selection(), interruptions, broken);
  }

  /** Takes the tables of a new run. */
  public void start(SqlServerCatalog catalog, Map<String, String> finished) {
    for (SqlServerTable table : catalog.selected().values()) {
      String fingerprint = finished.get(listed.idOf(table));
      if (catalog.canFollow(table)) {
        if (obstacle(table).isPresent()) {
          continue;
        }
        // With the beginning and the name that the offset has, so that the first poll sees changes.
        follow(
            fingerprint == null ? table : table.beginningAt(MappedTable.beginVersion(fingerprint)));
        if (listed.find(table).filter(Listed::hasName).isEmpty()) {
          listed.add(table);
        }
      } else if (fingerprint != null && settings.onPositionLost() == OnPositionLost.FAIL) {
        throw PositionLostException.expired("The changes of " + table.label() + " are not tracked");
      }
    }
    // Copies begin after the first poll, which therefore must not be the first look.
    departures.missesMore(catalog);
  }

  public DepartedTables departures() {
    return departures;
  }

  public SqlServerBrokenTables broken() {
    return broken;
  }

  public Optional<MappedTable> get(String id) {
    return Optional.ofNullable(followed.get(id));
  }

  public Collection<MappedTable> all() {
    return followed.values();
  }

  /**
   * The target has had no more than this run has sent. Until then it may be ahead of the offset,
   * and could take a description for one that it has already applied.
   */
  public void settle() {
    settled = true;
  }

  /** Brings the log up to date with the catalog, and returns where each table's window begins. */
  public Map<MappedTable, Long> update(
      Session session, SqlServerCatalog catalog, String user, Feed feed) throws SQLException {
    followed.values().forEach(table -> requireNotRestored(table.source(), catalog));
    broken.store(catalog.existing(), feed);
    departures.report(session, catalog, feed);
    followed.values().removeIf(table -> hasLeft(table, catalog));
    List<Description> changed = new ArrayList<>();
    List<SqlServerTable> followable = new ArrayList<>();
    for (SqlServerTable table : catalog.selected().values()) {
      if (catalog.canFollow(table)) {
        obstacle(table)
            .ifPresentOrElse(cause -> setAside(table, cause, feed), () -> followable.add(table));
      } else {
        suspend(table, TableDefects.unfollowable(table, user), feed);
      }
    }
    long position = feed.position().major();
    Map<MappedTable, Long> starts = new LinkedHashMap<>();
    for (SqlServerTable table : followable) {
      long oldest = requireNonNull(catalog.minValid().get(table.id()));
      String id = listed.idOf(table);
      listed.add(table);
      MappedTable before = followed.get(id);
      MappedTable now = before != null && before.source().equals(table) ? before : follow(table);
      if (before == null) {
        feed.invalidate(now.description(), "it can be followed from here on");
      } else if (!before.source().beginVersion().equals(table.beginVersion())) {
        lose(now, "it was truncated, or its tracking was switched off and on", feed);
      } else if (oldest > position) {
        lose(now, "its changes after version %s have expired".formatted(position), feed);
      } else if (!now.description().equals(before.description())) {
        Optional<String> doubt = doubt(before.source(), now, feed);
        doubt.ifPresentOrElse(
            reason -> feed.invalidate(now.description(), reason),
            () -> changed.add(now.description()));
      } else if (!settled && feed.streamingTables().contains(id)) {
        // An earlier run may have described a change that has been undone since.
        changed.add(now.description());
      }
      starts.put(now, Math.max(position, oldest));
    }
    if (!changed.isEmpty()) {
      feed.describe(changed);
    }
    if (!settled) {
      changed.forEach(description -> feed.confirmSchema(description.id()));
    }
    listed.store(feed);
    return starts;
  }

  /** A truncate, or switching tracking off and on, can only make a history begin later. */
  private static void requireNotRestored(SqlServerTable known, SqlServerCatalog catalog) {
    SqlServerTable now = catalog.selected().getOrDefault(known.id(), known);
    long before = known.beginVersion().orElseThrow();
    long begin = now.beginVersion().orElse(before);
    if (begin < before) {
      throw new PositionLostException(
          "The start of the history of %s went back from version %s to %s: the database was restored"
              .formatted(now.label(), before, begin));
    }
  }

  private boolean hasLeft(MappedTable table, SqlServerCatalog catalog) {
    return !catalog.selected().containsKey(table.source().id())
        || !listed.idOf(table.source()).equals(table.id());
  }

  private Optional<String> doubt(SqlServerTable before, MappedTable now, Feed feed) {
    return settled && feed.streamingTables().contains(now.id())
        ? now.source().rewrittenSince(before)
        : Optional.of("its definition changed");
  }

  /** What keeps a tracked table from being mirrored, if the task may go on without it. */
  private Optional<String> obstacle(SqlServerTable table) {
    Optional<String> cause = broken.whyUnreadable(table);
    MappedTable known = followed.get(listed.idOf(table));
    if (cause.isEmpty() && (known == null || !known.source().equals(table))) {
      cause = TableDefects.of(table, settings).stream().reduce((some, next) -> some + '\n' + next);
    }
    cause.ifPresent(broken::permit);
    return cause;
  }

  /** It is listed, so that its drop is followed, and keeps the name that the target knows. */
  private void setAside(SqlServerTable table, String cause, Feed feed) {
    if (listed.find(table).isEmpty()) {
      listed.add(table);
    }
    String id = listed.idOf(table);
    followed.remove(id);
    broken.declare(id, table.label(), cause, feed);
  }

  /** Tracking is switched on after a table is created, so a new table without it is waited for. */
  private void suspend(SqlServerTable table, String cause, Feed feed) {
    String id = listed.idOf(table);
    interruptions.suspend(id, table.label(), cause);
    if (listed.find(table).isPresent()) {
      interruptions.permitLoss(id, table.label(), "its changes are no longer tracked", feed);
      setAside(table, cause, feed);
    }
  }

  /** Follows {@code on.position.lost} for one table. */
  public void lose(MappedTable table, String reason, Feed feed) {
    interruptions.permitLoss(table.id(), table.source().label(), reason, feed);
    feed.invalidate(table.description(), reason);
  }

  private MappedTable follow(SqlServerTable table) {
    MappedTable mapped = MappedTable.of(listed.idOf(table), table, settings);
    followed.put(mapped.id(), mapped);
    interruptions.resume(mapped.id());
    return mapped;
  }
}
