package io.tailrace.source.cockroach;

import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.SourceConfig;
import io.tailrace.core.source.api.SourceContext;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.Catalog;
import io.tailrace.source.cockroach.catalog.SourceTable;
import io.tailrace.source.cockroach.feed.Message.Version;
import io.tailrace.source.cockroach.row.RowDecoder;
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
final class ChangeStream {
  private static final Duration IDLE = Duration.ofMillis(25);

  private final Server server;
  private final CatalogWatch catalog;
  private final SourceContext context;
  private final CockroachConfig config;
  private final Map<String, RowDecoder> decoders = new HashMap<>();

  /** Read by the copy threads. */
  private volatile Mirrored state;

  private volatile @Nullable RunningFeed running;
  private @Nullable Catalog look;

  /** The feed's mark when {@link #look} was taken. */
  private Position markAtLook;

  private boolean described;
  private @Nullable Mirrored noted;

  ChangeStream(Server server, CatalogWatch catalog, SourceContext context, Mirrored start) {
    this.server = server;
    this.catalog = catalog;
    this.context = context;
    config = new CockroachConfig(context.config());
    state = start;
    markAtLook = start.position();
  }

  Mirrored state() {
    return state;
  }

  /** Returns how long nothing more is expected. */
  Duration read(Feed out) throws SQLException {
    Duration wait;
    try {
      wait = advance(out);
    } catch (SQLException e) {
      if (Failure.of(e) != Failure.HISTORY_GONE) {
        throw e;
      }
      // A restore in the lost stretch must stop the task before everything is copied from it.
      catalog.present(state);
      throw server
          .lineage()
          .historyLost(
              "position %s is older than CockroachDB keeps history (gc.ttlseconds): %s"
                  .formatted(state.position(), SqlStates.message(e)));
    }
    if (noted == null || !state.at(noted.position()).equals(noted)) {
      noted = state;
      state.note(out);
    }
    return wait;
  }

  private Duration advance(Feed out) throws SQLException {
    if (state.followed().isEmpty()) {
      Catalog now = catalog.next(state);
      cut(out, now.time(), now, null);
      return state.followed().isEmpty() ? config.resolvedInterval() : Duration.ZERO;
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
    if (feed.resolved().isAfter(state.position())) {
      Catalog seen = look(feed.resolved());
      Position end = Position.min(feed.resolved(), seen.time());
      if (end.equals(seen.time()) || state.matches(seen)) {
        cut(out, end, seen, feed);
      }
    }
    return more ? Duration.ZERO : IDLE;
  }

  /** The next read starts a new feed from the last unit. */
  void disconnect() {
    RunningFeed feed = running;
    running = null;
    look = null;
    if (feed != null) {
      feed.close();
    }
  }

  /** From any thread. */
  void interrupt() {
    RunningFeed feed = running;
    if (feed != null) {
      feed.interrupt();
    }
  }

  private RunningFeed feed() throws SQLException {
    RunningFeed feed = running;
    if (feed == null) {
      Subscription tables = new Subscription(server, state.followed().values());
      feed =
          new RunningFeed(server.connections(), tables, state.position(), config, context.spool());
      running = feed;
    }
    return feed;
  }

  /** At most one for each mark: looks at a cached catalog trail the marks, and never catch up. */
  private Catalog look(Position mark) throws SQLException {
    if (look == null || (!look.time().isAfter(state.position()) && mark.isAfter(markAtLook))) {
      look = catalog.next(state);
      markAtLook = mark;
      context.metrics().sawHead(look.time());
    }
    return look;
  }

  /** Writes the unit that ends at a time when the tables were as {@code seen} has them. */
  private void cut(Feed out, Position end, Catalog seen, @Nullable RunningFeed feed)
      throws SQLException {
    if (!end.isAfter(state.position())) {
      return;
    }
    boolean changed = !state.matches(seen);
    Transition transition = new Transition(state, seen, out.pendingTables(), server.connections());
    UnitWriter writer = new UnitWriter(out, end, server.connections(), catalog.faults());
    if (changed) {
      decoders.clear();
      transition.announce(writer.unit(), context.config().selection());
    } else if (!described) {
      // An earlier run may have described a change that has been undone since.
      transition.announce(out, context.config().selection());
    }
    if (!described) {
      state.followed().keySet().forEach(out::confirmSchema);
    }
    if (feed != null) {
      feed.window().cut(end, version -> write(version, feed, seen, transition, writer));
    }
    writer.finish();
    described = true;
    if (changed) {
      state = state.joining(seen);
      disconnect();
    } else {
      state = state.at(end);
    }
  }

  private void write(
      Version version, RunningFeed feed, Catalog seen, Transition transition, UnitWriter writer)
      throws SQLException {
    SourceTable table = feed.subscription().tableOf(version.topic());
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
    Failure kind = Failure.of(error);
    if (kind == Failure.RANGEFEEDS_OFF) {
      throw new ConnectException(Server.RANGEFEEDS_OFF, error);
    }
    if (kind.refusesTable() && setAsideRefused(tables, out)) {
      return;
    }
    if (kind == Failure.FORBIDDEN) {
      // The grant may be back already. Without its SQLSTATE, it is tried again a few times.
      throw new SQLException(SqlStates.message(error), error);
    }
    if (kind != Failure.TABLE_IMPASSABLE
        && kind != Failure.COLUMN_FAMILIES
        && kind != Failure.TABLE_IMPORTING
        && kind != Failure.TABLE_MISSING_AT_CURSOR) {
      throw error;
    }
    Catalog now = catalog.present(state);
    // A drop or a rename loses no history.
    Set<SourceTable> suspects = new LinkedHashSet<>(state.followed().values());
    suspects.removeIf(now::stillHas);
    String cause = "the changefeed stopped with: " + SqlStates.message(error);
    if (suspects.isEmpty()) {
      if (kind == Failure.TABLE_MISSING_AT_CURSOR
          || context.config().onPositionLost() == SourceConfig.OnPositionLost.FAIL) {
        throw server.lineage().historyLost(cause);
      }
      state.followed().values().stream().filter(now::hasRewritten).forEach(suspects::add);
    }
    // The error has only the bare name, which tables of several schemas may share.
    if (suspects.isEmpty()) {
      suspects.addAll(tables.namedIn(error));
    }
    if (suspects.isEmpty()) {
      suspects.addAll(state.followed().values());
    }
    for (SourceTable table : suspects) {
      BrokenTable broken = now.refusals().get(table.id());
      if (broken == null) {
        out.invalidate(table.description(), cause);
      } else {
        out.markBroken(table.id(), broken.label(), broken.cause());
      }
    }
    state = state.without(suspects);
  }

  /** Returns whether it found any. A cause that the catalog shows goes first: it ends by itself. */
  private boolean setAsideRefused(Subscription tables, Feed out) throws SQLException {
    Map<SourceTable, String> refused = new LinkedHashMap<>();
    catalog
        .present(state)
        .refusals()
        .forEach(
            (id, broken) -> {
              SourceTable table = state.followed().get(id);
              if (table != null) {
                refused.put(table, broken.cause());
              }
            });
    if (refused.isEmpty()) {
      tables
          .refused(state.position(), config)
          .forEach((table, cause) -> refused.put(table, catalog.faults().add(table, cause)));
    }
    refused.forEach((table, cause) -> out.markBroken(table.id(), table.label(), cause));
    state = state.without(refused.keySet());
    return !refused.isEmpty();
  }
}
