package io.tailrace.source.mssql;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.runtime.ServerLimit;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.keyset.KeysetChunk;
import io.tailrace.core.source.keyset.KeysetSnapshot;
import io.tailrace.source.mssql.catalog.CatalogVisibility;
import io.tailrace.source.mssql.catalog.DatabaseState;
import io.tailrace.source.mssql.catalog.SqlServerCatalog;
import io.tailrace.source.mssql.catalog.SqlServerLineage;
import io.tailrace.source.mssql.config.SqlServerSettings;
import io.tailrace.source.mssql.jdbc.Session;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import io.tailrace.source.mssql.row.MappedTable;
import io.tailrace.source.mssql.schema.SqlServerSchemaCache;
import io.tailrace.source.mssql.snapshot.SqlServerPageReader;
import io.tailrace.source.mssql.stream.ChangePoller;
import io.tailrace.source.mssql.stream.HistoryCheck;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects the shared life cycle to a {@link ChangePoller} and to {@link KeysetChunk}s. */
final class ChangeTrackingSource implements Source {
  private static final Logger LOG = LoggerFactory.getLogger(ChangeTrackingSource.class);

  private static final String DONE_NOTE = "done";
  private static final Duration IDLE = Duration.ofHours(1);

  private final SqlServerSettings settings;
  private final SourceContext context;
  private final Pool<Session> sessions;
  private final HistoryCheck history = new HistoryCheck();
  private volatile @Nullable ChangePoller poller;
  private @Nullable Session stream;

  ChangeTrackingSource(SourceContext context) {
    this.context = context;
    settings = SqlServerSettings.of(context.config());
    sessions = new Pool<>(() -> Session.connect(settings.server()), Session::close);
  }

  @Override
  public Identity identity() {
    String database = settings.server().properties().getOrDefault("databaseName", "");
    return new Identity("sqlserver", database, settings.server().address() + '/' + database);
  }

  /** A restore or a failover ends every connection, so the lineage is read only here. */
  @Override
  public Origin open(@Nullable SourceOffset from) throws SQLException {
    if (from != null) {
      history.requireNotLost();
    }
    disconnect();
    Session session = sessions.open();
    stream = session;
    DatabaseState database = DatabaseState.read(session);
    SqlServerLineage lineage = SqlServerLineage.read(session);
    ChangePoller current = poller;
    if (from != null) {
      history.requireSameHistory(session, lineage, from, current != null && current.isCaughtUp());
    }
    Position position = from == null ? history.startingPoint(database) : from.position();
    Position head = Position.counter(history.versionAfter(position, database));
    settings.selection().matches().enter(lineage.text(), from != null);
    // After a mere reconnect the tables stay as last seen. The next poll finds what has changed.
    if (from == null || current == null) {
      CatalogVisibility.requireFiltersShown(session, settings);
      SqlServerCatalog catalog = SqlServerCatalog.read(session, settings.selection());
      SqlServerSchemaCache cache = new SqlServerSchemaCache(settings, catalog, from);
      current = new ChangePoller(settings, context, history, cache);
      poller = current;
    }
    history.forgetLoss();
    current.pollNext();
    List<Description> tables =
        current.cache().followed().values().stream()
            .<Description>map(MappedTable::description)
            .toList();
    // The stored lineage can read otherwise: after a failover, a rename, a grant or an upgrade.
    Map<String, Position> ancestors = from == null ? Map.of() : Map.of(from.lineage(), head);
    return new Origin(lineage.text(), ancestors, null, position, null, tables);
  }

  @Override
  public Duration read(Feed feed) throws SQLException {
    ChangePoller current = requireNonNull(poller);
    if (current.isDone(feed)) {
      finish(feed);
      return IDLE;
    }
    if (feed.pendingTables().isEmpty()) {
      sessions.endIdle();
    }
    return current.read(requireNonNull(stream), feed);
  }

  private void finish(Feed feed) {
    if (!feed.brokenTables().isEmpty()) {
      throw new ConnectException(
          "The run is incomplete, as tables are broken. The worker's log names each, with its remedy.");
    }
    if (stream != null) {
      LOG.info("Done: everything up to version {} has been read.", feed.position());
      // Stored only after all that went before it, and different for every run.
      feed.note(DONE_NOTE, feed.position() + "@" + Instant.now());
      disconnect();
    }
  }

  @Override
  public Snapshot snapshot(Set<String> ids) throws SQLException {
    SqlServerSchemaCache cache = requireNonNull(poller).cache();
    List<Description> tables =
        ids.stream()
            .sorted()
            .flatMap(id -> Stream.ofNullable(cache.followed().get(id)))
            .<Description>map(MappedTable::description)
            .toList();
    return new KeysetSnapshot(head(), tables);
  }

  @Override
  public Chunk scan(String table, @Nullable String cursor) {
    SqlServerSchemaCache cache = requireNonNull(poller).cache();
    return KeysetChunk.at(
        cursor, new SqlServerPageReader(sessions, settings, cache, table, cursor != null));
  }

  @Override
  public Position head() throws SQLException {
    return Position.counter(sessions.use(DatabaseState::read).requireVersion());
  }

  @Override
  public boolean awaitsDrop(String table) {
    return requireNonNull(poller).cache().departed().isMissing(table);
  }

  @Override
  public Duration heartbeatInterval() {
    return settings.once() ? Duration.ZERO : history.heartbeatInterval();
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
