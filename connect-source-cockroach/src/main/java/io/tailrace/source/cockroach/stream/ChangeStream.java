package io.tailrace.source.cockroach.stream;

import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.config.CockroachSettings;
import io.tailrace.source.cockroach.feed.FeedMessage.Version;
import io.tailrace.source.cockroach.feed.Subscription;
import io.tailrace.source.cockroach.jdbc.ErrorKind;
import io.tailrace.source.cockroach.row.RowDecoder;
import io.tailrace.source.cockroach.schema.CatalogPoller;
import io.tailrace.source.cockroach.schema.CockroachSchemaCache;
import io.tailrace.source.cockroach.schema.SchemaTransition;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Turns the feed into units, each of which ends where the schema is known.
 *
 * <p>A look at the catalog that finds no change vouches for every mark up to its own time. One that
 * finds a change does not say when it happened, so the window stays open until a mark has passed
 * the look, and the unit ends at the time of the look.
 */
public final class ChangeStream {
  private static final Duration IDLE = Duration.ofMillis(25);

  private final CockroachServer server;
  private final CatalogPoller catalog;
  private final SourceContext context;
  private final CockroachSettings settings;
  private final Map<String, RowDecoder> decoders = new HashMap<>();

  /** Read by the copy threads. */
  private volatile CockroachSchemaCache cache;

  private volatile @Nullable RunningFeed running;
  private @Nullable CockroachCatalog look;

  /** The feed's mark when {@link #look} was taken. */
  private Position markAtLook;

  private boolean described;
  private @Nullable CockroachSchemaCache noted;

  public ChangeStream(
      CockroachServer server,
      CatalogPoller catalog,
      SourceContext context,
      CockroachSchemaCache start) {
    this.server = server;
    this.catalog = catalog;
    this.context = context;
    settings = new CockroachSettings(context.config());
    cache = start;
    markAtLook = start.position();
  }

  public CockroachSchemaCache cache() {
    return cache;
  }

  /** Returns how long nothing more is expected. */
  public Duration read(Feed out) throws SQLException {
    Duration wait;
    try {
      wait = advance(out);
    } catch (SQLException e) {
      if (ErrorKind.of(e) != ErrorKind.HISTORY_GONE) {
        throw e;
      }
      // A restore in the lost stretch must stop the task before everything is copied from it.
      catalog.present(cache);
      throw server
          .lineage()
          .historyLost(
              "position %s is older than CockroachDB keeps history (gc.ttlseconds): %s"
                  .formatted(cache.position(), SqlStates.message(e)));
    }
    if (noted == null || !cache.at(noted.position()).equals(noted)) {
      noted = cache;
      cache.note(out);
    }
    return wait;
  }

  private Duration advance(Feed out) throws SQLException {
    if (cache.followed().isEmpty()) {
      CockroachCatalog now = catalog.next(cache);
      cut(out, now.time(), now, null);
      return cache.followed().isEmpty() ? settings.resolvedInterval() : Duration.ZERO;
    }
    RunningFeed feed = feed();
    boolean more;
    try {
      more = feed.gather();
    } catch (SQLException e) {
      disconnect();
      getPast(e, feed.subscription(), out);
      return Duration.ZERO;
    }
    if (feed.resolved().isAfter(cache.position())) {
      CockroachCatalog seen = look(feed.resolved());
      Position end = Position.min(feed.resolved(), seen.time());
      if (end.equals(seen.time()) || cache.matches(seen)) {
        cut(out, end, seen, feed);
      }
    }
    return more ? Duration.ZERO : IDLE;
  }

  /** The next read starts a new feed from the last unit. */
  public void disconnect() {
    RunningFeed feed = running;
    running = null;
    look = null;
    if (feed != null) {
      feed.close();
    }
  }

  /** From any thread. */
  public void interrupt() {
    RunningFeed feed = running;
    if (feed != null) {
      feed.interrupt();
    }
  }

  private RunningFeed feed() throws SQLException {
    RunningFeed feed = running;
    if (feed == null) {
      Subscription tables = new Subscription(server, cache.followed().values());
      feed =
          new RunningFeed(
              server.connections(), tables, cache.position(), settings, context.spool());
      running = feed;
    }
    return feed;
  }

  /** At most one for each mark: looks at a cached catalog trail the marks, and never catch up. */
  private CockroachCatalog look(Position mark) throws SQLException {
    if (look == null || (!look.time().isAfter(cache.position()) && mark.isAfter(markAtLook))) {
      look = catalog.next(cache);
      markAtLook = mark;
      context.metrics().sawHead(look.time());
    }
    return look;
  }

  /** Writes the unit that ends at a time when the tables were as {@code seen} has them. */
  private void cut(Feed out, Position end, CockroachCatalog seen, @Nullable RunningFeed feed)
      throws SQLException {
    if (!end.isAfter(cache.position())) {
      return;
    }
    boolean changed = !cache.matches(seen);
    SchemaTransition transition =
        new SchemaTransition(cache, seen, out.pendingTables(), server.connections());
    WindowWriter writer = new WindowWriter(out, end, server.connections(), catalog.faults());
    if (changed) {
      decoders.clear();
      transition.announce(writer.transaction(), context.config().selection());
    } else if (!described) {
      // An earlier run may have described a change that has been undone since.
      transition.announce(out, context.config().selection());
    }
    if (!described) {
      cache.followed().keySet().forEach(out::confirmSchema);
    }
    if (feed != null) {
      feed.window().cut(end, version -> write(version, feed, seen, transition, writer));
    }
    writer.finish();
    described = true;
    if (changed) {
      cache = cache.joining(seen);
      disconnect();
    } else {
      cache = cache.at(end);
    }
  }

  private void write(
      Version version,
      RunningFeed feed,
      CockroachCatalog seen,
      SchemaTransition transition,
      WindowWriter writer)
      throws SQLException {
    CockroachTable table = feed.subscription().tableOf(version.topic());
    if (table == null && !transition.renamesTables()) {
      throw PositionLostException.expired(
          "the changefeed has rows of " + version.topic() + ", which is none of its tables");
    }
    if (table != null && transition.carries(table, version)) {
      RowDecoder decoder =
          decoders.computeIfAbsent(
              table.id(), id -> new RowDecoder(seen.tables().getOrDefault(id, table)));
      writer.write(decoder, version, transition.trustsNamesIn(table.id()), feed.marksJsonNull());
    }
  }

  /** Takes the tables that stop the feed out of it, or throws if that cannot help. */
  private void getPast(SQLException error, Subscription tables, Feed out) throws SQLException {
    ErrorKind kind = ErrorKind.of(error);
    if (kind == ErrorKind.RANGEFEEDS_OFF) {
      throw new ConnectException(CockroachServer.RANGEFEEDS_OFF, error);
    }
    if (kind.refusesTable() && setAsideRefused(tables, out)) {
      return;
    }
    if (kind == ErrorKind.FORBIDDEN) {
      // The grant may be back already. Without its SQLSTATE, it is tried again a few times.
      throw new SQLException(SqlStates.message(error), error);
    }
    if (kind != ErrorKind.TABLE_IMPASSABLE
        && kind != ErrorKind.COLUMN_FAMILIES
        && kind != ErrorKind.TABLE_IMPORTING
        && kind != ErrorKind.TABLE_MISSING_AT_CURSOR) {
      throw error;
    }
    CockroachCatalog now = catalog.present(cache);
    // A drop or a rename loses no history.
    Set<CockroachTable> suspects = new LinkedHashSet<>(cache.followed().values());
    suspects.removeIf(now::stillHas);
    String cause = "the changefeed stopped with: " + SqlStates.message(error);
    if (suspects.isEmpty()) {
      if (kind == ErrorKind.TABLE_MISSING_AT_CURSOR
          || context.config().onPositionLost() == SourceConfig.OnPositionLost.FAIL) {
        throw server.lineage().historyLost(cause);
      }
      cache.followed().values().stream().filter(now::hasRewritten).forEach(suspects::add);
    }
    // The error has only the bare name, which tables of several schemas may share.
    if (suspects.isEmpty()) {
      suspects.addAll(tables.namedIn(error));
    }
    if (suspects.isEmpty()) {
      suspects.addAll(cache.followed().values());
    }
    for (CockroachTable table : suspects) {
      BrokenTable broken = now.broken().get(table.id());
      if (broken == null) {
        out.invalidate(table.description(), cause);
      } else {
        out.markBroken(table.id(), broken.label(), broken.cause());
      }
    }
    cache = cache.without(suspects);
  }

  /** Returns whether it found any. A cause that the catalog shows goes first: it ends by itself. */
  private boolean setAsideRefused(Subscription tables, Feed out) throws SQLException {
    Map<CockroachTable, String> refused = new LinkedHashMap<>();
    catalog
        .present(cache)
        .broken()
        .forEach(
            (id, broken) -> {
              CockroachTable table = cache.followed().get(id);
              if (table != null) {
                refused.put(table, broken.cause());
              }
            });
    if (refused.isEmpty()) {
      tables
          .refused(cache.position(), settings)
          .forEach((table, cause) -> refused.put(table, catalog.faults().add(table, cause)));
    }
    refused.forEach((table, cause) -> out.markBroken(table.id(), table.label(), cause));
    cache = cache.without(refused.keySet());
    return !refused.isEmpty();
  }
}
