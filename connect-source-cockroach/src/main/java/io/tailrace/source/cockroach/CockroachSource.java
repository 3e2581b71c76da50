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
import io.tailrace.source.cockroach.catalog.Catalog;
import io.tailrace.source.cockroach.catalog.CatalogReader;
import io.tailrace.source.cockroach.catalog.SourceTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Connects the shared life cycle to a {@link ChangeStream} and to {@link PagedSnapshot}s. */
final class CockroachSource implements Source {
  private static final Duration HEARTBEAT = Duration.ofSeconds(5);

  private record Opened(Server server, CatalogWatch catalog, ChangeStream stream) {}

  private final SourceContext context;
  private final CockroachConfig config;
  private final Pool<Connection> connections;
  private final RetryBudget retries = new RetryBudget(InstantSource.system());
  private volatile @Nullable Opened opened;

  CockroachSource(SourceContext context) {
    this.context = context;
    config = new CockroachConfig(context.config());
    connections = Connections.to(config.url());
  }

  @Override
  public Identity identity() {
    return new Identity("cockroachdb", config.url().database(), config.url().toString());
  }

  @Override
  public Origin open(@Nullable SourceOffset from) throws SQLException {
    disconnect();
    Server server = Server.identify(connections, config.url());
    if (from != null) {
      server.lineage().requireSameAs(Lineage.parse(from.lineage()));
    }
    if (server.rangefeedsAreOff()) {
      server.enableRangefeeds();
    }
    context.config().selection().matches().enter(server.lineage().toString(), from != null);
    Opened current = opened;
    if (current == null
        || from == null
        || !server.equals(current.server())
        || !from.position().equals(current.stream().state().position())) {
      current = start(server, from);
      opened = current;
    }
    Mirrored state = current.stream().state();
    String stored = from == null ? server.lineage().toString() : from.lineage();
    String lineage = server.lineage().namesCluster() ? server.lineage().toString() : stored;
    // An offset that lacks the cluster's id gains it, and the sink must see the same history.
    Map<String, Position> ancestors = lineage.equals(stored) ? Map.of() : Map.of(stored, head());
    return new Origin(
        lineage, ancestors, null, state.position(), null, List.copyOf(state.descriptions()));
  }

  private Opened start(Server server, @Nullable SourceOffset from) throws SQLException {
    CatalogReader reader = new CatalogReader(context.config().selection(), server.user());
    CatalogWatch watch = new CatalogWatch(server, reader, config);
    Catalog now = watch.first();
    Mirrored state =
        from == null ? Mirrored.of(now) : resume(server, from, then(watch, from, now), now);
    return new Opened(server, watch, new ChangeStream(server, watch, context, state));
  }

  private Mirrored resume(Server server, SourceOffset from, Catalog then, Catalog now)
      throws SQLException {
    Mirrored state = Mirrored.resume(from, then, now, context.config().selection());
    new Turnover(server, now).requireNoRestore(from.listed(), from.position(), state.vacated());
    boolean sameCluster =
        server.lineage().namesCluster() && server.lineage().toString().equals(from.lineage());
    if (!sameCluster && !state.resembles(from)) {
      throw new PositionLostException(
          "the database lacks the offset's tables, and no cluster id shows that it is the same one");
    }
    return state;
  }

  /**
   * The catalog's history may be shorter than the tables'. The feed will tell if theirs is gone.
   */
  private static Catalog then(CatalogWatch watch, SourceOffset from, Catalog now)
      throws SQLException {
    try {
      return watch.at(from.position());
    } catch (SQLException e) {
      if (Failure.of(e) == Failure.TRANSIENT) {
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
    Map<String, SourceTable> tables = new LinkedHashMap<>(current.stream().state().followed());
    tables.keySet().retainAll(ids);
    if (tables.isEmpty()) {
      return new PagedSnapshot(
          connections, head(), tables, config.pageRows(), current.catalog().faults());
    }
    Catalog now = current.catalog().latest();
    tables.values().removeIf(table -> !table.equals(now.tables().get(table.id())));
    return new PagedSnapshot(
        connections, now.time(), tables, config.pageRows(), current.catalog().faults());
  }

  @Override
  public Position head() throws SQLException {
    return connections.use(CatalogReader::clock);
  }

  @Override
  public boolean canKeepStreaming(String stored, Table now) {
    SourceTable table = requireNonNull(opened).stream().state().table(now.id());
    return table != null && table.isFinishedAs(stored);
  }

  @Override
  public boolean awaitsDrop(String table) {
    return requireNonNull(opened).stream().state().missing().contains(table);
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
