package io.tailrace.source.mssql;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.source.Feed;
import io.tailrace.core.source.PositionLostException;
import io.tailrace.core.source.SourceConfig.OnPositionLost;
import io.tailrace.source.mssql.catalog.Catalog;
import io.tailrace.source.mssql.catalog.SourceTable;
import io.tailrace.source.mssql.config.Settings;
import io.tailrace.source.mssql.row.Defects;
import io.tailrace.source.mssql.row.MappedTable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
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
 * The tables as the log knows them. Change Tracking records no DDL, so every poll compares them
 * with the catalog, and tells the feed what differs. Copy threads only read.
 */
final class KnownTables {
  private static final Logger LOG = LoggerFactory.getLogger(KnownTables.class);

  private final Settings settings;
  private final Map<String, MappedTable> followed = new ConcurrentHashMap<>();

  /** The ids in the log: those that are followed, those that were, and those of the offset. */
  private final Set<String> listed = new HashSet<>();

  private final Set<String> warnedOf = new HashSet<>();
  private boolean settled;

  KnownTables(Settings settings) {
    this.settings = settings;
  }

  /** Takes the tables of a new run. */
  void start(Catalog catalog, @Nullable SourceOffset from) {
    Map<String, String> finished = from == null ? Map.of() : from.finished();
    for (SourceTable table : catalog.selected().values()) {
      String fingerprint = finished.get(table.id());
      if (catalog.canFollow(table)) {
        // With the beginning that the offset has, so that the first poll sees a TRUNCATE.
        follow(
            fingerprint == null ? table : table.beginningAt(MappedTable.beginVersion(fingerprint)));
      } else if (fingerprint != null && settings.onPositionLost() == OnPositionLost.FAIL) {
        throw new PositionLostException("The changes of " + table.label() + " are not tracked");
      }
    }
    listed.addAll(from == null ? Set.of() : from.listed());
  }

  Optional<MappedTable> get(String id) {
    return Optional.ofNullable(followed.get(id));
  }

  Collection<MappedTable> all() {
    return followed.values();
  }

  /**
   * The target has had no more than this run has sent. Until then it may be ahead of the offset,
   * and could take a description for one that it has already applied.
   */
  void settle() {
    settled = true;
  }

  /** Brings the log up to date with the catalog, and returns where each table's window begins. */
  Map<MappedTable, Long> update(Catalog catalog, String user, Feed feed) {
    List<Description> changed = new ArrayList<>(removals(catalog, feed));
    List<SourceTable> followable = new ArrayList<>();
    for (SourceTable table : catalog.selected().values()) {
      if (catalog.canFollow(table)) {
        followable.add(table);
      } else {
        suspend(table, Defects.unfollowable(table, user), feed);
      }
    }
    long position = feed.position().major();
    Map<MappedTable, Long> starts = new LinkedHashMap<>();
    for (SourceTable table : followable) {
      long oldest = requireNonNull(catalog.minValid().get(table.id()));
      MappedTable before = followed.get(table.id());
      MappedTable now = before != null && before.source().equals(table) ? before : follow(table);
      if (before == null) {
        feed.invalidate(now.description(), "it has begun to be tracked");
      } else if (!before.source().beginVersion().equals(table.beginVersion())) {
        lose(now, "it was truncated, or its tracking was switched off and on", feed);
      } else if (oldest > position) {
        lose(now, "its changes after version %s have expired".formatted(position), feed);
      } else if (!now.description().equals(before.description())) {
        Optional<String> doubt = doubt(before.source(), table, feed);
        doubt.ifPresentOrElse(
            reason -> feed.invalidate(now.description(), reason),
            () -> changed.add(now.description()));
      } else if (!settled && feed.finished().contains(table.id())) {
        // An earlier run may have described a change that has been undone since.
        changed.add(now.description());
      }
      starts.put(now, Math.max(position, oldest));
    }
    if (!changed.isEmpty()) {
      feed.describe(changed);
    }
    if (!settled) {
      changed.forEach(description -> feed.vouch(description.id()));
    }
    feed.list(listed);
    return starts;
  }

  private Optional<String> doubt(SourceTable before, SourceTable now, Feed feed) {
    return settled && feed.finished().contains(now.id())
        ? now.rewrittenSince(before)
        : Optional.of("its definition changed");
  }

  /** Forgets the tables that have left the selection, and returns those that were dropped. */
  private List<Description> removals(Catalog catalog, Feed feed) {
    List<Description> dropped = new ArrayList<>();
    for (String id : List.copyOf(listed)) {
      if (!catalog.selected().containsKey(id)) {
        listed.remove(id);
        followed.remove(id);
        if (catalog.existing().contains(id)) {
          feed.forget(id);
        } else {
          dropped.add(new Description.Dropped(id));
        }
      }
    }
    return dropped;
  }

  /** Tracking is switched on after a table is created, so a table without it is waited for. */
  private void suspend(SourceTable table, String cause, Feed feed) {
    if (settings.mode() == Settings.Mode.ONCE) {
      throw new ConnectException(cause);
    }
    MappedTable before = followed.remove(table.id());
    if (before != null) {
      lose(before, "its changes are no longer tracked", feed);
    }
    if (warnedOf.add(table.id())) {
      LOG.warn("{} is not mirrored for now. {}", table.label(), cause);
    }
  }

  /** Follows {@code on.position.lost} for one table. */
  void lose(MappedTable table, String reason, Feed feed) {
    if (settings.onPositionLost() == OnPositionLost.FAIL
        && feed.finished().contains(table.source().id())) {
      throw new PositionLostException(
          "Table " + table.source().label() + " cannot be followed: " + reason);
    }
    feed.invalidate(table.description(), reason);
  }

  private MappedTable follow(SourceTable table) {
    List<String> defects = Defects.of(table, settings);
    if (!defects.isEmpty()) {
      throw new ConnectException(String.join("\n", defects));
    }
    MappedTable mapped = MappedTable.of(table, settings);
    followed.put(table.id(), mapped);
    listed.add(table.id());
    warnedOf.remove(table.id());
    return mapped;
  }
}
