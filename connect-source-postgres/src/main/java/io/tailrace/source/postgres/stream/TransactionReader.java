package io.tailrace.source.postgres.stream;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Feed;
import io.tailrace.source.postgres.ddl.Route;
import io.tailrace.source.postgres.ddl.SchemaTracker;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes the stream's transactions to the feed. */
public final class TransactionReader {
  /** How long a busy stream is read before its frame leaves and snapshots have their turn. */
  private static final long TURN = Duration.ofMillis(10).toNanos();

  /** A stream with fewer messages than one in this time has no backlog, so nothing should wait. */
  private static final long TRICKLE = Duration.ofMillis(1).dividedBy(10).toNanos();

  /**
   * The driver cannot wait without holding its lock, so a quiet stream is polled, ever less often.
   */
  private static final long LONGEST_REST = Duration.ofMillis(100).toNanos();

  private static final int SILENCE_PER_REST = 32;

  private final ReplicationStream stream;
  private final SchemaTracker tracker;
  private final RestoreDetector restores;
  private final RelationCache relations;
  private boolean inTransaction;
  private long lastReceived = System.nanoTime();

  public TransactionReader(
      ReplicationStream stream, SchemaTracker tracker, RestoreDetector restores) {
    this.restores = restores;
    this.stream = stream;
    this.tracker = tracker;
    this.relations = new RelationCache(tracker, stream.encoding());
  }

  public boolean isInTransaction() {
    return inTransaction;
  }

  /** Passes on what has arrived, and returns how long to rest. */
  public Duration read(Feed feed) throws SQLException {
    stream.check();
    long start = System.nanoTime();
    long received = 0;
    for (ByteBuffer message = stream.poll(); message != null; message = stream.poll()) {
      received++;
      PgOutputMessage decoded = PgOutputDecoder.decode(message, stream.encoding());
      if (restores.admits(decoded, feed)) {
        dispatch(decoded, feed);
      } else if (decoded instanceof PgOutputMessage.Described described) {
        relations.learn(described.relation());
      }
      if (!inTransaction && System.nanoTime() - start > Math.min(TURN, received * TRICKLE)) {
        break;
      }
    }
    if (!inTransaction && restores.isPast(stream.received(), feed)) {
      feed.advance(stream.received());
      tracker.betweenTransactions(feed);
    }
    if (received > 0) {
      lastReceived = System.nanoTime();
      return Duration.ZERO;
    }
    return Duration.ofNanos(Math.min(LONGEST_REST, (start - lastReceived) / SILENCE_PER_REST));
  }

  private void dispatch(PgOutputMessage message, Feed feed) throws SQLException {
    if (message instanceof PgOutputMessage.Insert insert) {
      insert(insert, feed);
    } else if (message instanceof PgOutputMessage.Update update) {
      updateOrDelete(update.relation(), update.old(), update.row(), feed);
    } else if (message instanceof PgOutputMessage.Delete delete) {
      updateOrDelete(delete.relation(), delete.old(), null, feed);
    } else if (message instanceof PgOutputMessage.Begin begin) {
      // Begin tells only where the commit record starts. One byte into it lies after all that
      // precedes the commit, and a stream that resumes there leaves exactly this transaction out.
      Position end = Position.address(begin.commit() + 1);
      feed.begin(end, begin.time(), begin.transaction());
      inTransaction = true;
      tracker.begin(begin.transaction(), stream.received(), end, feed);
    } else if (message instanceof PgOutputMessage.Commit) {
      feed.commit();
      inTransaction = false;
    } else if (message instanceof PgOutputMessage.Described described) {
      relations.learn(described.relation());
      tracker.announced(described.relation(), feed);
    } else if (message instanceof PgOutputMessage.Truncate truncate) {
      truncate(truncate, feed);
    } else if (message instanceof PgOutputMessage.Logical logical) {
      tracker.message(logical.prefix(), logical.content(), feed);
    }
  }

  private void insert(PgOutputMessage.Insert insert, Feed feed) throws SQLException {
    RoutedRelation table = relations.of(insert.relation(), feed);
    if (table.route() instanceof Route.Events) {
      tracker.eventRow(insert.row().values(stream.encoding()), feed);
    } else if (table.route() instanceof Route.Rows rows) {
      Layout layout = rows.layout();
      try {
        insert(layout, table.row(rows, insert.row()), feed);
      } catch (BrokenTableException e) {
        feed.unreadable(layout.table(), layout.label(), e.getMessage());
      }
    }
  }

  private static void insert(Layout layout, Row row, Feed feed) {
    if (row.complete()) {
      feed.change(Change.of(Change.Operation.INSERT, layout, row));
    } else if (!feed.brokenTables().contains(layout.table())) {
      feed.invalidate(
          Table.plain(layout.table(), layout.schema(), layout.name(), List.of(), List.of(), ""),
          "a row entered the publication's filter without its out-of-line values");
    }
  }

  /** A delete has no new row. */
  private void updateOrDelete(long relation, @Nullable Tuple old, @Nullable Tuple row, Feed feed)
      throws SQLException {
    RoutedRelation table = relations.of(relation, feed);
    if (table.route() instanceof Route.Rows rows) {
      Layout layout = rows.layout();
      try {
        if (row == null) {
          feed.change(
              Change.of(Change.Operation.DELETE, layout, table.row(rows, requireNonNull(old))));
        } else {
          feed.change(update(table, rows, old, row));
        }
      } catch (BrokenTableException e) {
        feed.unreadable(layout.table(), layout.label(), e.getMessage());
        // In Debezium's format a snapshot removes no row, so a key that has gone needs its delete.
        Optional.ofNullable(old)
            .flatMap(before -> table.key(rows, before))
            .filter(key -> row == null || !table.key(rows, row).equals(Optional.of(key)))
            .ifPresent(key -> feed.change(Change.of(Change.Operation.DELETE, layout, key)));
      }
    }
  }

  private static Change update(
      RoutedRelation table, Route.Rows rows, @Nullable Tuple old, Tuple tuple) {
    Row row = table.row(rows, tuple);
    Row before = old == null ? null : table.row(rows, old);
    if (old != null && before != null && old.kind() == 'K') {
      // An unchanged key that is stored out of line is only in the old one.
      row = row.over(before);
    }
    return new Change(Change.Operation.UPDATE, rows.layout(), row, before);
  }

  private void truncate(PgOutputMessage.Truncate truncate, Feed feed) throws SQLException {
    List<Layout> tables = new ArrayList<>();
    for (long relation : truncate.relations()) {
      if (relations.of(relation, feed).route() instanceof Route.Rows rows) {
        tables.add(rows.layout());
      }
    }
    feed.truncate(tables);
  }
}
