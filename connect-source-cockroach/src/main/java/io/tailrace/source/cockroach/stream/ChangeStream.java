package io.tailrace.source.cockroach.stream;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.core.source.catalog.CatalogDiff;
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
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Cuts the changefeed into windows, each of which ends at a time when the schema is known.
 *
 * <p>A catalog snapshot that shows no change confirms the schema for every resolved timestamp up to
 * its own time. One that shows a change does not say when it happened, so the window stays open
 * until a resolved timestamp has passed the catalog snapshot, and ends at that snapshot's time.
 */
public final class ChangeStream {
  private static final Duration IDLE = Duration.ofMillis(25);

  private final CockroachServer server;
  private final CatalogPoller poller;
  private final SourceContext context;
  private final CockroachSettings settings;
  private final Map<String, RowDecoder> decoders = new HashMap<>();

  /** Read by the snapshot threads too. */
  private volatile CockroachSchemaCache cache;

  private volatile @Nullable RunningFeed running;
  private @Nullable CockroachCatalog catalog;

  /** The resolved timestamp at which {@link #catalog} was read. */
  private Position resolvedAtCatalog;

  private boolean first = true;

  /** The cache as the offset's notes have it. */
  private @Nullable CockroachSchemaCache noted;

  public ChangeStream(CockroachServer server, SourceContext context, @Nullable SourceOffset from)
      throws SQLException {
    this.server = server;
    this.context = context;
    settings = new CockroachSettings(context.config());
    poller = new CatalogPoller(server, context.config());
    cache = poller.start(from);
    resolvedAtCatalog = cache.position();
  }

  public CockroachServer server() {
    return server;
  }

  public CatalogPoller poller() {
    return poller;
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
      // A restore within the lost history must stop the task before its rows replace the target's.
      poller.present(cache);
      String cause =
          "position %s is older than CockroachDB keeps history (gc.ttlseconds): %s"
              .formatted(cache.position(), SqlStates.message(e));
      throw server.lineage().historyLost(cause);
    }
    if (noted == null || !cache.at(noted.position()).equals(noted)) {
      noted = cache;
      cache.note(out);
    }
    return wait;
  }

  private Duration advance(Feed out) throws SQLException {
    if (cache.followed().isEmpty()) {
      CockroachCatalog now = poller.next(cache);
      cut(out, now.time(), now, null);
      return cache.followed().isEmpty() ? settings.resolvedInterval() : Duration.ZERO;
    }
    RunningFeed feed = running;
    if (feed == null) {
      Subscription tables = new Subscription(server, settings, cache.followed().values());
      feed = new RunningFeed(server.connections(), tables, cache.position(), context.spool());
      running = feed;
    }
    boolean more;
    try {
      more = feed.gather();
    } catch (SQLException e) {
      disconnect();
      recover(e, feed.subscription(), out);
      return Duration.ZERO;
    }
    if (feed.resolved().isAfter(cache.position())) {
      CockroachCatalog seen = catalogFor(feed.resolved());
      Position end = Position.min(feed.resolved(), seen.time());
      if (end.equals(seen.time()) || cache.matches(seen)) {
        cut(out, end, seen, feed);
      }
    }
    return more ? Duration.ZERO : IDLE;
  }

  /** The next read starts a new changefeed after the last whole window. */
  public void disconnect() {
    RunningFeed feed = running;
    running = null;
    catalog = null;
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

  /**
   * Takes a new catalog snapshot once the stream has reached the last, but only one for each
   * resolved timestamp: those of a cached catalog trail the changefeed, and never catch up.
   */
  private CockroachCatalog catalogFor(Position resolved) throws SQLException {
    if (catalog == null
        || (!catalog.time().isAfter(cache.position()) && resolved.isAfter(resolvedAtCatalog))) {
      catalog = poller.next(cache);
      resolvedAtCatalog = resolved;
      context.metrics().sawHead(catalog.time());
    }
    return catalog;
  }

  /** Writes the window that ends at a time when the tables were as {@code seen} has them. */
  private void cut(Feed out, Position end, CockroachCatalog seen, @Nullable RunningFeed feed)
      throws SQLException {
    if (!end.isAfter(cache.position())) {
      return;
    }
    boolean changed = !cache.matches(seen);
    CatalogDiff diff = new CatalogDiff(out, first);
    SchemaTransition transition = new SchemaTransition(cache, seen, diff);
    WindowWriter writer = new WindowWriter(out, end, server, poller.unreadable());
    if (changed || first) {
      transition.compare(out, context.config().selection(), server.connections());
    }
    if (changed) {
      decoders.clear();
      writer.begin();
    }
    diff.announce();
    if (feed != null) {
      feed.window().cut(end, version -> write(version, feed, seen, transition, writer));
    }
    writer.finish();
    first = false;
    if (changed) {
      cache = cache.following(seen);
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

  /** Takes the tables that stop the changefeed out of it, or throws if that cannot help. */
  private void recover(SQLException error, Subscription tables, Feed out) throws SQLException {
    ErrorKind kind = ErrorKind.of(error);
    if (kind.refusesTable() && removeRefused(tables, out)) {
      return;
    }
    switch (kind) {
      case RANGEFEEDS_OFF -> throw new ConnectException(CockroachServer.RANGEFEEDS_OFF, error);
      // The grant may be back already. Without its SQLSTATE, it is tried again a few times.
      case FORBIDDEN -> throw new SQLException(SqlStates.message(error), error);
      case TABLE_IMPASSABLE, COLUMN_FAMILIES, TABLE_IMPORTING, TABLE_MISSING_AT_CURSOR ->
          removeSuspects(error, tables, out);
      default -> throw error;
    }
  }

  /** Returns whether it found any. A cause that the catalog shows goes first: it ends by itself. */
  private boolean removeRefused(Subscription tables, Feed out) throws SQLException {
    Map<CockroachTable, String> refused = new LinkedHashMap<>();
    CockroachCatalog now = poller.present(cache);
    for (CockroachTable table : cache.followed().values()) {
      BrokenTable broken = now.broken().get(table.id());
      if (broken != null) {
        refused.put(table, broken.cause());
      }
    }
    if (refused.isEmpty()) {
      refused.putAll(tables.refused(cache.position()));
      refused.replaceAll((table, cause) -> poller.unreadable().add(table.id(), cause));
    }
    refused.forEach((table, cause) -> out.markBroken(table.id(), table.label(), cause));
    cache = cache.without(refused.keySet());
    return !refused.isEmpty();
  }

  /** Has the tables that may have caused the error snapshotted again, the fewest that will do. */
  private void removeSuspects(SQLException error, Subscription tables, Feed out)
      throws SQLException {
    CockroachCatalog now = poller.present(cache);
    Collection<CockroachTable> followed = cache.followed().values();
    // A drop or a rename loses no history.
    List<CockroachTable> suspects = followed.stream().filter(it -> !now.stillHas(it)).toList();
    String cause = "the changefeed stopped with: " + SqlStates.message(error);
    if (suspects.isEmpty()) {
      if (ErrorKind.of(error) == ErrorKind.TABLE_MISSING_AT_CURSOR
          || context.config().onPositionLost() == SourceConfig.OnPositionLost.FAIL) {
        throw server.lineage().historyLost(cause);
      }
      // The error has only the bare name, which tables of several schemas may share.
      suspects =
          Stream.of(followed.stream().filter(now::hasRewritten).toList(), tables.namedIn(error))
              .filter(some -> !some.isEmpty())
              .findFirst()
              .orElse(List.copyOf(followed));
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
}
