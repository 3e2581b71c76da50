package io.tailrace.source.mssql;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.runtime.ServerLimit;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerLineage;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.catalog.TrackedCommit;
import io.tailrace.source.mssql.check.CheckedRead;
import io.tailrace.source.mssql.check.SqlServerRestoreCheck;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.row.UnreadableTableException;
import io.tailrace.source.mssql.schema.SqlServerSchemaCache;
import io.tailrace.source.mssql.snapshot.SqlServerChunkReader;
import io.tailrace.source.mssql.stream.ChangeWindow;
import io.tailrace.source.mssql.stream.TruncateDetector;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls a database: first the catalog, then, if the version has moved, one window of changes. */
final class ChangeTrackingSource implements Source {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeTrackingSource.class);

  private static final String DONE = "done";
  private static final Duration HURRIED = Duration.ofSeconds(1);
  private static final Duration IDLE = Duration.ofHours(1);

  private final SqlServerSettings settings;
  private final SourceContext context;
  private final Pool<Session> sessions;
  private final boolean once;
  private volatile SqlServerSchemaCache tables;
  private TruncateDetector truncates;
  private volatile Duration heartbeatInterval = Duration.ZERO;
  private @Nullable Session stream;
  private @Nullable PositionLostException lost;
  private OptionalLong lastPoll = OptionalLong.empty();
  private boolean snapshots = true;
  private boolean started;
  private boolean caughtUp;

  ChangeTrackingSource(SqlServerSettings settings, SourceContext context) {
    this.settings = settings;
    this.context = context;
    sessions = new Pool<>(() -> Session.connect(settings.server()), Session::close);
    once = settings.mode() == SqlServerSettings.Mode.ONCE;
    tables = new SqlServerSchemaCache(context.config(), settings, null);
    truncates = new TruncateDetector(tables);
  }

  @Override
  public Identity identity() {
    String database = settings.server().properties().getOrDefault("databaseName", "");
    return new Identity("sqlserver", database, settings.server().address() + '/' + database);
  }

  /** A restore or a failover ends every connection, so the lineage is read only here. */
  @Override
  public Origin open(@Nullable SourceOffset from) throws SQLException {
    if (from != null && lost != null) {
      throw lost;
    }
    disconnect();
    Session session = sessions.open();
    stream = session;
    DatabaseState database = DatabaseState.read(session);
    SqlServerLineage lineage = SqlServerLineage.read(session);
    Position position;
    if (from == null) {
      if (database.version().isEmpty() && lost == null) {
        throw new ConnectException(database.trackingOff());
      }
      position = Position.counter(database.requireVersion());
    } else {
      position = from.position();
      Optional<String> disproof =
          SqlServerRestoreCheck.findEvidence(session, lineage, from, caughtUp);
      if (disproof.isPresent()) {
        throw lose(disproof.get());
      }
    }
    Position head = Position.counter(versionFrom(position, database));
    settings.selection().matches().enter(lineage.text(), from != null);
    if (from == null || !started) {
      CatalogVisibility.requireFiltersShown(session, settings);
      SqlServerSchemaCache fresh = new SqlServerSchemaCache(context.config(), settings, from);
      fresh.start(
          SqlServerCatalog.read(session, settings.selection()),
          from == null ? Map.of() : from.streaming());
      tables = fresh;
      truncates = new TruncateDetector(fresh);
      caughtUp = false;
    }
    started = true;
    lost = null;
    lastPoll = OptionalLong.empty();
    // After a reconnect these are the tables as last seen. The next poll finds what has changed.
    List<Description> catalog =
        tables.all().stream().<Description>map(MappedTable::description).toList();
    // The stored lineage can read otherwise: after a failover, a rename, a grant or an upgrade.
    Map<String, Position> ancestors = from == null ? Map.of() : Map.of(from.lineage(), head);
    return new Origin(lineage.text(), ancestors, null, position, null, catalog);
  }

  @Override
  public Duration read(Feed feed) throws SQLException {
    if (isDone(feed)) {
      finish(feed);
      return IDLE;
    }
    if (feed.pendingTables().isEmpty()) {
      sessions.endIdle();
    }
    if (untilPoll(feed).isZero()) {
      poll(requireNonNull(stream), feed);
    }
    return isDone(feed) ? Duration.ZERO : untilPoll(feed);
  }

  private boolean isDone(Feed feed) {
    return once && caughtUp && !needsPolls(feed);
  }

  /** A copy waits for the stream at its start and its end, and a drop for a second look. */
  private boolean needsPolls(Feed feed) {
    return !feed.pendingTables().isEmpty() || tables.departures().isUndecided();
  }

  private Duration untilPoll(Feed feed) {
    if (lastPoll.isEmpty()) {
      return Duration.ZERO;
    }
    long interval = settings.pollInterval().toNanos();
    long pause = needsPolls(feed) ? Math.min(interval, HURRIED.toNanos()) : interval;
    return Duration.ofNanos(Math.max(0, pause - (System.nanoTime() - lastPoll.getAsLong())));
  }

  private void finish(Feed feed) {
    if (!feed.brokenTables().isEmpty()) {
      throw new ConnectException(
          "The run is incomplete, as tables are broken. The worker's log names each, with its remedy.");
    }
    if (stream != null) {
      LOG.info("Done: everything up to version {} has been read.", feed.position());
      // Stored only after all that went before it, and different for every run.
      feed.note(DONE, feed.position() + "@" + Instant.now());
      disconnect();
    }
  }

  private void poll(Session session, Feed feed) throws SQLException {
    DatabaseState database = DatabaseState.read(session);
    context.metrics().sawHead(Position.counter(versionFrom(feed.position(), database)));
    SqlServerCatalog catalog = SqlServerCatalog.read(session, settings.selection());
    if (!tables.departures().missesMore(catalog)) {
      if (!follow(session, database, catalog, feed)) {
        return;
      }
      caughtUp = true;
      tables.settle();
    }
    lastPoll = OptionalLong.of(System.nanoTime());
  }

  /** Returns false if a table changed or broke meanwhile: the poll must be repeated at once. */
  private boolean follow(
      Session session, DatabaseState database, SqlServerCatalog catalog, Feed feed)
      throws SQLException {
    long version = database.requireVersion();
    Map<MappedTable, Long> starts = tables.update(session, catalog, database.user(), feed);
    Pool.Work<Session, Boolean> stillValid =
        same -> {
          SqlServerCatalog later = SqlServerCatalog.read(same, settings.selection());
          return starts.entrySet().stream()
              .allMatch(start -> later.confirms(start.getKey().source(), start.getValue()));
        };
    Map<SqlServerTable, UnreadableTableException> failures =
        truncates.check(session, version, feed);
    if (!failures.isEmpty()) {
      if (stillValid.on(session)) {
        failures.forEach(tables.broken()::add);
      }
      return false;
    }
    if (version == feed.position().major()) {
      if (!caughtUp) {
        TrackedCommit.read(session, version).ifPresent(commit -> commit.note(feed));
      }
      return true;
    }
    try (ChangeWindow window = new ChangeWindow(context.spool())) {
      Optional<Long> end =
          new CheckedRead(snapshots, stillValid)
              .run(
                  session,
                  same -> {
                    long upTo = versionFrom(feed.position(), DatabaseState.read(same));
                    for (Map.Entry<MappedTable, Long> start : starts.entrySet()) {
                      try {
                        window.read(same, start.getKey(), start.getValue(), database.snapshots());
                      } catch (UnreadableTableException e) {
                        // The window is read again without it; going on finds the others.
                        failures.put(start.getKey().source(), e);
                      }
                    }
                    return upTo;
                  });
      if (end.isEmpty()) {
        return false;
      } else if (!failures.isEmpty()) {
        failures.forEach(tables.broken()::add);
        return false;
      }
      send(session, window, end.get(), feed);
      return true;
    }
  }

  /** A unit without changes stays out of the log, and its note waits for the next heartbeat. */
  private void send(Session session, ChangeWindow window, long version, Feed feed)
      throws SQLException {
    if (!snapshots) {
      // Only a snapshot tells a row that a filter hides from one that has just been deleted.
      CatalogVisibility.requireFiltersShown(session, settings);
    }
    Optional<TrackedCommit> commit = TrackedCommit.read(session, version);
    feed.begin(Position.counter(version), Instant.now(), version);
    commit.ifPresent(it -> it.note(feed));
    window.send(feed);
    feed.commit();
  }

  /** The database's version, if its history can still be followed from a position. */
  private long versionFrom(Position position, DatabaseState database) {
    if (database.readOnly()) {
      throw new ConnectException(database.notWritable());
    }
    long version = database.version().orElseThrow(() -> lose(database.trackingOff()));
    if (version < position.major()) {
      throw lose(
          "Database %s went back from version %s to %s: it was restored, or its tracking was reset"
              .formatted(database.name(), position, version));
    }
    if (snapshots && !database.snapshots()) {
      LOG.warn(database.snapshotsOff());
    }
    snapshots = database.snapshots();
    heartbeatInterval = once ? Duration.ZERO : database.heartbeatInterval();
    return version;
  }

  /** Remembered, because the evidence can be gone by the time a reconnect looks again. */
  private PositionLostException lose(String cause) {
    lost = new PositionLostException(cause);
    return lost;
  }

  @Override
  public Snapshot snapshot(Set<String> ids) throws SQLException {
    Map<String, MappedTable> wanted = new TreeMap<>();
    ids.forEach(id -> tables.get(id).ifPresent(table -> wanted.put(id, table)));
    return new SqlServerChunkReader(sessions, settings, wanted, head(), tables.broken());
  }

  @Override
  public Position head() throws SQLException {
    return Position.counter(sessions.use(DatabaseState::read).requireVersion());
  }

  @Override
  public boolean awaitsDrop(String table) {
    return tables.departures().isMissing(table);
  }

  @Override
  public Duration heartbeatInterval() {
    return heartbeatInterval;
  }

  @Override
  public boolean isTransient(SQLException failure) {
    return !sessions.isClosed() && SqlServerErrors.isTransient(failure);
  }

  @Override
  public Optional<ServerLimit> limit(SQLException failure) {
    return SqlServerErrors.limit(failure);
  }

  @Override
  public void disconnect() {
    if (stream != null) {
      sessions.end(stream);
      stream = null;
    }
    sessions.endIdle();
  }

  @Override
  public void close() {
    sessions.close();
  }
}
