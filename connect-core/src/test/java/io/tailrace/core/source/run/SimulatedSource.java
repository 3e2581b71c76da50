package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.SnapshotOffset;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.RereadRequest;
import io.tailrace.core.source.api.Rows;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.run.SimulatedDatabase.Event;
import io.tailrace.core.source.run.SimulatedDatabase.Heap;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A stand-in source that stops anywhere in a transaction, and fails whenever it may. */
final class SimulatedSource implements Source {
  private final SimulatedDatabase database;
  private final Set<String> deselected;
  private final Conditions conditions;
  private final Random random;
  private final SimulatedReader reader;
  private final Deque<Consumer<Feed>> transaction = new ArrayDeque<>();

  /** The stored snapshots of the tables for which no new one has been asked. */
  private final Map<String, SnapshotOffset> resumable = new HashMap<>();

  private String lineage = "";
  private @Nullable String epoch;
  private int life;

  /** The end of the last transaction that the stream has begun. */
  private int read;

  SimulatedSource(SimulatedDatabase database, Set<String> deselected, Conditions conditions) {
    this.database = database;
    this.deselected = Set.copyOf(deselected);
    this.conditions = conditions;
    random = conditions.random;
    reader = new SimulatedReader(database, conditions, this::mayFail);
  }

  @Override
  public Origin open(@Nullable SourceOffset from) throws SQLException {
    lineage = database.lineage;
    life = database.life;
    mayFail();
    resumable.clear();
    if (from == null) {
      database.complete();
      database.epoch = Long.toString(random.nextLong());
      database.released = database.head();
      read = database.head();
    } else {
      Position shared = database.ancestors.getOrDefault(from.lineage(), from.position());
      if (!from.epoch().equals(database.epoch) || from.position().isAfter(shared)) {
        throw new PositionLostException("the history is gone");
      }
      read = Math.max((int) from.position().major(), database.released);
      resumable.putAll(from.snapshots());
    }
    epoch = database.epoch;
    return new Origin(
        lineage,
        Map.copyOf(database.ancestors),
        epoch,
        Position.counter(read),
        null,
        describe(database.now()));
  }

  private List<Description> describe(Map<String, Heap> tables) {
    return tables.values().stream()
        .<Description>map(Heap::table)
        .filter(table -> !deselected.contains(table.id()))
        .toList();
  }

  @Override
  public Duration read(Feed feed) throws SQLException {
    for (int left = random.nextInt(conditions.calm ? 1000 : conditions.eventsPerRead);
        left > 0;
        left--) {
      mayFail();
      if (!Objects.equals(epoch, database.epoch) || life != database.life) {
        throw new SQLException("the slot was taken, or the server has crashed");
      }
      if (transaction.isEmpty()) {
        deselected.stream().filter(feed.brokenTables()::contains).sorted().forEach(feed::forget);
        if (read == database.durable) {
          break;
        }
        planTransaction();
      }
      transaction.remove().accept(feed);
      if (transaction.isEmpty() && random.nextBoolean()) {
        break;
      }
    }
    return Duration.ZERO;
  }

  private void planTransaction() {
    int end = conditions.windows ? read + 1 + random.nextInt(database.durable - read) : read + 1;
    transaction.add(feed -> feed.begin(Position.counter(end), Instant.EPOCH, 0));
    for (int position = read + 1; position <= end; position++) {
      for (Event event : database.at(lineage, position).events()) {
        if (!deselected.contains(event.table().id())) {
          transaction.add(feed -> send(event, feed));
        }
      }
    }
    transaction.add(Feed::commit);
    read = end;
  }

  private void send(Event event, Feed feed) {
    Table table = event.table();
    switch (event.kind()) {
      case CHANGE -> send(table, event.change(), feed);
      case TRUNCATE -> feed.truncate(List.of(table.layout()));
      case VACUUM_FULL -> {}
      case RENAME_COLUMN, ADD_OR_DROP_COLUMN, CHANGE_TYPE -> feed.describe(List.of(table));
      case DROP -> feed.describe(List.of(new Description.Dropped(table.id())));
      case REWRITE -> {
        feed.invalidate(table, "it was rewritten");
        feed.describe(List.of(table));
      }
      case CREATE -> {
        feed.describe(List.of(table));
        feed.created(table);
      }
    }
  }

  private void send(Table table, Change change, Feed feed) {
    if (reader.isUnreadable()) {
      feed.unreadable(table.id(), table.label(), "A change cannot be read.");
    } else if (conditions.windows) {
      Stream.of(change.before(), change.row())
          .filter(Objects::nonNull)
          .forEach(row -> feed.change(net(table, row)));
    } else {
      feed.change(change);
    }
  }

  /** What has become of a row's key by the end of the window. */
  private Change net(Table table, Row touched) {
    List<String> rows = database.at(lineage, read).after().get(table.id()).content().rows();
    String row = Content.find(rows, Content.key(touched.text()));
    return row == null
        ? Change.of(Change.Operation.DELETE_IF_PRESENT, table.layout(), touched)
        : Change.of(Change.Operation.UPSERT, table.layout(), new Row(row, touched.width()));
  }

  @Override
  public Snapshot snapshot(Set<String> tables) throws SQLException {
    mayFail();
    database.complete();
    resumable.keySet().removeAll(tables);
    Position position = Position.counter(database.head());
    Map<String, Heap> pinned = new TreeMap<>(database.now());
    pinned.keySet().retainAll(tables);
    return new Snapshot() {
      @Override
      public Position position() {
        return position;
      }

      @Override
      public List<Description> descriptions() {
        return describe(pinned);
      }

      @Override
      public Optional<Chunk> exactScan(Table table) {
        return table.key().isEmpty() || table.key().get(0).equals(Workload.DEFERRABLE_KEY)
            ? Optional.of(reader.exactScan(pinned.get(table.id())))
            : Optional.empty();
      }
    };
  }

  @Override
  public Chunk scan(String table, @Nullable String cursor) {
    SnapshotOffset stored = resumable.get(table);
    if (stored != null) {
      assertThat(stored.cursor()).as("what is left to read of " + table).isNotNull();
      assertThat(SimulatedReader.place(cursor))
          .as("where the scan of %s goes on", table)
          .isGreaterThanOrEqualTo(SimulatedReader.place(stored.cursor()));
    }
    return reader.scan(cursor);
  }

  @Override
  public RereadRequest.Result reread(RereadRequest request, Rows out) throws SQLException {
    return reader.reread(request, out, read);
  }

  @Override
  public Position head() throws SQLException {
    mayFail();
    Position head = database.durableHead();
    return conditions.keeps(Rule.SETTLE) ? head : Position.counter(read);
  }

  @Override
  public boolean awaitsDrop(String table) {
    return !database.now().containsKey(table)
        && !deselected.contains(table)
        && database.at(lineage, read).after().containsKey(table);
  }

  @Override
  public Duration heartbeatInterval() {
    return Duration.ofSeconds(5);
  }

  @Override
  public void acknowledge(SourceOffset stored) {
    if (lineage.equals(database.lineage) && Objects.equals(epoch, database.epoch)) {
      database.released = Math.max(database.released, (int) stored.position().major());
    }
  }

  private void mayFail() throws SQLException {
    if (!lineage.equals(database.lineage) || conditions.fails(120)) {
      throw new SQLException("the connection was lost");
    }
  }

  @Override
  public boolean isTransient(SQLException failure) {
    return true;
  }

  @Override
  public void disconnect() {
    transaction.clear();
  }

  @Override
  public void close() {}
}
