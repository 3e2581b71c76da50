package io.tailrace.source.mssql.stream;

import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.catalog.TrackedCommit;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.row.CheckedRead;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.UnreadableTableException;
import io.tailrace.source.mssql.schema.SqlServerSchemaCache;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** Polls a database: first the catalog, then, if the version has moved, one window of changes. */
public final class ChangePoller {
  /** The longest pause while something waits for the next poll. */
  private static final Duration HURRIED = Duration.ofSeconds(1);

  private final SqlServerSettings settings;
  private final SourceContext context;
  private final HistoryCheck history;
  private final SqlServerSchemaCache cache;
  private final TruncateDetector truncates = new TruncateDetector();
  private OptionalLong lastPollNanos = OptionalLong.empty();
  private boolean caughtUp;

  public ChangePoller(
      SqlServerSettings settings,
      SourceContext context,
      HistoryCheck history,
      SqlServerSchemaCache cache) {
    this.settings = settings;
    this.context = context;
    this.history = history;
    this.cache = cache;
  }

  public SqlServerSchemaCache cache() {
    return cache;
  }

  /** Whether a poll has been completed. Until then, the target may be ahead of this run. */
  public boolean isCaughtUp() {
    return caughtUp;
  }

  /** Whether {@code mode=once} has nothing left to do. */
  public boolean isDone(Feed feed) {
    return settings.once() && caughtUp && !isAwaited(feed);
  }

  /** Has the next read poll without a pause. */
  public void pollNext() {
    lastPollNanos = OptionalLong.empty();
  }

  /** Polls if it is time, and returns how long nothing more is expected. */
  public Duration read(Session session, Feed feed) throws SQLException {
    if (untilPoll(feed).isZero()) {
      DatabaseState database = DatabaseState.read(session);
      context.metrics().sawHead(Position.counter(history.versionAfter(feed.position(), database)));
      SqlServerCatalog catalog = SqlServerCatalog.read(session, settings.selection());
      if (cache.departed().missesMore(catalog)) {
        lastPollNanos = OptionalLong.of(System.nanoTime());
      } else if (poll(session, database, catalog, feed)) {
        lastPollNanos = OptionalLong.of(System.nanoTime());
        caughtUp = true;
      }
    }
    return isDone(feed) ? Duration.ZERO : untilPoll(feed);
  }

  /** A snapshot waits for the stream at its start and its end, and a drop for a second poll. */
  private boolean isAwaited(Feed feed) {
    return !feed.pendingTables().isEmpty() || cache.departed().isUndecided();
  }

  private Duration untilPoll(Feed feed) {
    if (lastPollNanos.isEmpty()) {
      return Duration.ZERO;
    }
    long interval = settings.pollInterval().toNanos();
    long pause = isAwaited(feed) ? Math.min(interval, HURRIED.toNanos()) : interval;
    return Duration.ofNanos(Math.max(0, pause - (System.nanoTime() - lastPollNanos.getAsLong())));
  }

  /** Returns false if a table changed or broke meanwhile: the poll must be repeated at once. */
  private boolean poll(Session session, DatabaseState database, SqlServerCatalog catalog, Feed feed)
      throws SQLException {
    long version = database.requireVersion();
    Map<MappedTable, Long> starts =
        cache.update(session, catalog, database.user(), !caughtUp, feed);
    Pool.Work<Session, Boolean> stillValid =
        same -> {
          SqlServerCatalog later = SqlServerCatalog.read(same, settings.selection());
          return starts.entrySet().stream()
              .allMatch(start -> later.confirms(start.getKey().source(), start.getValue()));
        };
    Map<SqlServerTable, UnreadableTableException> failures =
        truncates.check(session, cache, version, feed);
    if (!failures.isEmpty()) {
      if (stillValid.on(session)) {
        failures.forEach(cache.broken()::add);
      }
      return false;
    }
    if (version == feed.position().major()) {
      if (!caughtUp) {
        TrackedCommit.read(session, version).ifPresent(commit -> commit.note(feed));
      }
      return true;
    }
    boolean isolated = database.snapshotIsolation();
    try (ChangeWindow window = new ChangeWindow(context.spool(), isolated)) {
      Pool.Work<Session, Long> read =
          same -> {
            long end = history.versionAfter(feed.position(), DatabaseState.read(same));
            failures.putAll(window.read(same, starts));
            return end;
          };
      Optional<Long> end = new CheckedRead(isolated, stillValid).run(session, read);
      if (end.isEmpty()) {
        return false;
      } else if (!failures.isEmpty()) {
        failures.forEach(cache.broken()::add);
        return false;
      } else if (!isolated) {
        // Only a database snapshot tells a row that a filter hides from one that was just deleted.
        CatalogVisibility.requireFiltersShown(session, settings);
      }
      window.send(end.get(), TrackedCommit.read(session, end.get()), feed);
      return true;
    }
  }
}
