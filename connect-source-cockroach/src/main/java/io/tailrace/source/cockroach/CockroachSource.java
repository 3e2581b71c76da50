package io.tailrace.source.cockroach;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.runtime.Pool;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.keyset.KeysetChunk;
import io.tailrace.core.source.keyset.KeysetSnapshot;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachLineage;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.config.CockroachSettings;
import io.tailrace.source.cockroach.jdbc.CockroachConnections;
import io.tailrace.source.cockroach.jdbc.RetryBudget;
import io.tailrace.source.cockroach.snapshot.CockroachPageReader;
import io.tailrace.source.cockroach.stream.ChangeStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Connects the shared life cycle to a {@link ChangeStream} and to {@link KeysetChunk}s. */
final class CockroachSource implements Source {
  private static final Duration HEARTBEAT = Duration.ofSeconds(5);

  private final SourceContext context;
  private final CockroachSettings settings;
  private final Pool<Connection> connections;
  private final RetryBudget retries = new RetryBudget(InstantSource.system());
  private volatile @Nullable ChangeStream stream;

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
    ChangeStream current = stream;
    // After a mere reconnect, the stream goes on with the tables that it has.
    if (current == null
        || from == null
        || !server.equals(current.server())
        || !from.position().equals(current.cache().position())) {
      current = new ChangeStream(server, context, from);
      stream = current;
    }
    String stored = from == null ? server.lineage().toString() : from.lineage();
    String lineage = server.lineage().namesCluster() ? server.lineage().toString() : stored;
    // An offset that lacks the cluster's id gains it, and the sink must see the same history.
    Map<String, Position> ancestors = lineage.equals(stored) ? Map.of() : Map.of(stored, head());
    List<Description> catalog =
        current.cache().tables().stream().<Description>map(CockroachTable::description).toList();
    return new Origin(lineage, ancestors, null, current.cache().position(), null, catalog);
  }

  @Override
  public Duration read(Feed feed) throws SQLException {
    return requireNonNull(stream).read(feed);
  }

  /** Leaves out a table that is not in the changefeed, or has changed ahead of the stream. */
  @Override
  public Snapshot snapshot(Set<String> ids) throws SQLException {
    ChangeStream current = requireNonNull(stream);
    List<CockroachTable> tables =
        current.cache().followed().values().stream().filter(it -> ids.contains(it.id())).toList();
    if (tables.isEmpty()) {
      return new KeysetSnapshot(head(), List.of());
    }
    CockroachCatalog now = current.poller().latest();
    return new KeysetSnapshot(
        now.time(),
        tables.stream()
            .filter(table -> table.equals(now.tables().get(table.id())))
            .<Description>map(CockroachTable::description)
            .toList());
  }

  /** A reconnect may replace the stream, so each page asks for the present one. */
  @Override
  public Chunk scan(String table, @Nullable String cursor) {
    return KeysetChunk.at(
        cursor, new CockroachPageReader(() -> requireNonNull(stream), table, settings.queryRows()));
  }

  @Override
  public Position head() throws SQLException {
    return connections.use(CockroachServer::clock);
  }

  @Override
  public boolean canKeepStreaming(String stored, Table now) {
    CockroachTable table = requireNonNull(stream).cache().table(now.id());
    return table != null && table.matches(stored);
  }

  @Override
  public boolean awaitsDrop(String table) {
    return requireNonNull(stream).cache().missing().contains(table);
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
    Optional.ofNullable(stream).ifPresent(ChangeStream::disconnect);
    connections.endIdle();
  }

  @Override
  public void close() {
    connections.close();
    Optional.ofNullable(stream).ifPresent(ChangeStream::interrupt);
  }
}
