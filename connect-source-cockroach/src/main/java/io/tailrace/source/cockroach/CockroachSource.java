package io.tailrace.source.cockroach;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachCatalogReader;
import io.tailrace.source.cockroach.catalog.CockroachLineage;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.check.CockroachRestoreCheck;
import io.tailrace.source.cockroach.config.CockroachSettings;
import io.tailrace.source.cockroach.jdbc.CockroachConnections;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import io.tailrace.source.cockroach.jdbc.RetryBudget;
import io.tailrace.source.cockroach.schema.CatalogPoller;
import io.tailrace.source.cockroach.schema.CockroachSchemaCache;
import io.tailrace.source.cockroach.snapshot.CockroachChunkReader;
import io.tailrace.source.cockroach.stream.ChangeStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Connects the shared life cycle to a {@link ChangeStream} and to {@link CockroachChunkReader}s.
 */
final class CockroachSource implements Source {
  private static final Duration HEARTBEAT = Duration.ofSeconds(5);

  private record Opened(CockroachServer server, CatalogPoller catalog, ChangeStream stream) {}

  private final SourceContext context;
  private final CockroachSettings settings;
  private final Pool<Connection> connections;
  private final RetryBudget retries = new RetryBudget(InstantSource.system());
  private volatile @Nullable Opened opened;

  CockroachSource(SourceContext context) {
    this.context = context;
    settings = new CockroachSettings(context.config());
    connections = CockroachConnections.to(settings.url());
  }

  @Override
  public Identity identity() {
    return new Identity("cockroachdb", settings.url().database(), settings.url().toString());
  }

  @Override
  public Origin open(@Nullable SourceOffset from) throws SQLException {
    disconnect();
    CockroachServer server = CockroachServer.identify(connections, settings.url());
    if (from != null) {
      server.lineage().requireSameAs(CockroachLineage.parse(from.lineage()));
    }
    if (server.rangefeedsAreOff()) {
      server.enableRangefeeds();
    }
    context.config().selection().matches().enter(server.lineage().toString(), from != null);
    Opened current = opened;
    if (current == null
        || from == null
        || !server.equals(current.server())
        || !from.position().equals(current.stream().cache().position())) {
      current = start(server, from);
      opened = current;
    }
    CockroachSchemaCache cache = current.stream().cache();
    String stored = from == null ? server.lineage().toString() : from.lineage();
    String lineage = server.lineage().namesCluster() ? server.lineage().toString() : stored;
    // An offset that lacks the cluster's id gains it, and the sink must see the same history.
    Map<String, Position> ancestors = lineage.equals(stored) ? Map.of() : Map.of(stored, head());
    return new Origin(
        lineage, ancestors, null, cache.position(), null, List.copyOf(cache.descriptions()));
  }

  private Opened start(CockroachServer server, @Nullable SourceOffset from) throws SQLException {
    CockroachCatalogReader reader =
        new CockroachCatalogReader(context.config().selection(), server.user());
    CatalogPoller poller = new CatalogPoller(server, reader, settings);
    CockroachCatalog now = poller.first();
    CockroachSchemaCache cache =
        from == null
            ? CockroachSchemaCache.of(now)
            : resume(server, from, then(poller, from, now), now);
    return new Opened(server, poller, new ChangeStream(server, poller, context, cache));
  }

  private CockroachSchemaCache resume(
      CockroachServer server, SourceOffset from, CockroachCatalog then, CockroachCatalog now)
      throws SQLException {
    CockroachSchemaCache cache =
        CockroachSchemaCache.resume(from, then, now, context.config().selection());
    new CockroachRestoreCheck(server, now)
        .requireNoRestore(from.listed(), from.position(), cache.vacated());
    boolean sameCluster =
        server.lineage().namesCluster() && server.lineage().toString().equals(from.lineage());
    if (!sameCluster && !cache.resembles(from)) {
      throw new PositionLostException(
          "the database lacks the offset's tables, and no cluster id shows that it is the same one");
    }
    return cache;
  }

  /**
   * The catalog's history may be shorter than the tables'. The feed will tell if theirs is gone.
   */
  private static CockroachCatalog then(
      CatalogPoller poller, SourceOffset from, CockroachCatalog now) throws SQLException {
    try {
      return poller.at(from.position());
    } catch (SQLException e) {
      if (ErrorKind.of(e) == ErrorKind.TRANSIENT) {
        throw e;
      }
      return now;
    }
  }

  @Override
  public Duration read(Feed feed) throws SQLException {
    return requireNonNull(opened).stream().read(feed);
  }

  /**
   * Leaves out a table that is not in the feed, or that has changed where the stream is not yet.
   */
  @Override
  public Snapshot snapshot(Set<String> ids) throws SQLException {
    Opened current = requireNonNull(opened);
    Map<String, CockroachTable> tables = new LinkedHashMap<>(current.stream().cache().followed());
    tables.keySet().retainAll(ids);
    if (tables.isEmpty()) {
      return new CockroachChunkReader(
          connections, head(), tables, settings.pageRows(), current.catalog().faults());
    }
    CockroachCatalog now = current.catalog().latest();
    tables.values().removeIf(table -> !table.equals(now.tables().get(table.id())));
    return new CockroachChunkReader(
        connections, now.time(), tables, settings.pageRows(), current.catalog().faults());
  }

  @Override
  public Position head() throws SQLException {
    return connections.use(CockroachCatalogReader::clock);
  }

  @Override
  public boolean canKeepStreaming(String stored, Table now) {
    CockroachTable table = requireNonNull(opened).stream().cache().table(now.id());
    return table != null && table.isFinishedAs(stored);
  }

  @Override
  public boolean awaitsDrop(String table) {
    return requireNonNull(opened).stream().cache().missing().contains(table);
  }

  @Override
  public Duration heartbeatInterval() {
    return HEARTBEAT;
  }

  @Override
  public boolean isTransient(SQLException failure) {
    return retries.allows(failure);
  }

  @Override
  public void disconnect() {
    Opened current = opened;
    if (current != null) {
      current.stream().disconnect();
    }
    connections.endIdle();
  }

  @Override
  public void close() {
    connections.close();
    Opened current = opened;
    if (current != null) {
      current.stream().interrupt();
    }
  }
}
