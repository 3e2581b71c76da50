package io.tailrace.core.source.run;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.Origin;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.source.api.SnapshotAbortedException;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.run.SimulatedDatabase.Content;
import io.tailrace.core.source.run.SimulatedDatabase.Event;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A stand-in source that stops anywhere in a transaction, and fails whenever it may. */
final class SimulatedSource implements Source {
  private final SimulatedDatabase database;
  private final Set<String> deselected;
  private final Random random;
  private final BooleanSupplier fails;
  private final BooleanSupplier unreadable;
  private final Deque<Consumer<Feed>> transaction = new ArrayDeque<>();
  private String lineage = "";
  private @Nullable String epoch;
  private int read;

  SimulatedSource(
      SimulatedDatabase database,
      Set<String> deselected,
      Random random,
      BooleanSupplier fails,
      BooleanSupplier unreadable) {
    this.unreadable = unreadable;
    this.database = database;
    this.deselected = Set.copyOf(deselected);
    this.random = random;
    this.fails = fails;
  }

  @Override
  public Origin open(@Nullable SourceOffset from) throws SQLException {
    lineage = database.lineage;
    mayFail();
    if (from == null) {
      database.epoch = Long.toString(random.nextLong());
      database.released = database.head();
      read = database.head();
    } else {
      Position shared = database.ancestors.getOrDefault(from.lineage(), from.position());
      if (!from.epoch().equals(database.epoch) || from.position().isAfter(shared)) {
        throw new PositionLostException("the history is gone");
      }
      read = Math.max((int) from.position().major(), database.released);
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

  private List<Description> describe(Map<String, Content> tables) {
    return tables.entrySet().stream()
        .filter(table -> !deselected.contains(table.getKey()))
        .<Description>map(
            table -> SimulatedDatabase.describe(table.getKey(), table.getValue().shape()))
        .toList();
  }

  @Override
  public Duration read(Feed feed) throws SQLException {
    for (int left = random.nextInt(30); left > 0; left--) {
      mayFail();
      if (!Objects.equals(epoch, database.epoch)) {
        throw new SQLException("the slot was taken");
      }
      if (transaction.isEmpty()) {
        deselected.stream().filter(feed.brokenTables()::contains).sorted().forEach(feed::forget);
        if (read == database.head()) {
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
    int end = database.windows ? read + 1 + random.nextInt(database.head() - read) : read + 1;
    transaction.add(feed -> feed.begin(Position.counter(end), Instant.EPOCH, 0));
    for (int position = read + 1; position <= end; position++) {
      for (Event event : database.at(lineage, position).events()) {
        if (!deselected.contains(event.table())) {
          transaction.add(feed -> send(database.windows ? net(event, end) : event, feed));
        }
      }
    }
    transaction.add(Feed::commit);
    read = end;
  }

  private Event net(Event event, int end) {
    return database.at(lineage, end).after().get(event.table()).rows().stream()
        .filter(row -> row.charAt(0) == event.row().charAt(0))
        .map(row -> new Event(SimulatedDatabase.Kind.INSERT, event.table(), 0, row))
        .findAny()
        .orElse(new Event(SimulatedDatabase.Kind.DELETE, event.table(), 0, event.row()));
  }

  private void send(Event event, Feed feed) {
    Table table = SimulatedDatabase.describe(event.table(), event.shape());
    Row row = new Row(event.row(), 2);
    Change.Operation insert = database.windows ? Change.Operation.UPSERT : Change.Operation.INSERT;
    Change.Operation delete =
        database.windows ? Change.Operation.DELETE_IF_PRESENT : Change.Operation.DELETE;
    if (event.kind() == SimulatedDatabase.Kind.INSERT && unreadable.getAsBoolean()) {
      feed.unreadable(table.id(), table.label(), "A change cannot be read.");
      return;
    }
    switch (event.kind()) {
      case INSERT -> feed.change(Change.of(insert, table.layout(), row));
      case DELETE -> feed.change(Change.of(delete, table.layout(), row));
      case TRUNCATE -> feed.truncate(List.of(table.layout()));
      case RESHAPE -> feed.describe(List.of(table));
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

  @Override
  public Snapshot snapshot(Set<String> tables) throws SQLException {
    mayFail();
    Position position = Position.counter(database.head());
    Map<String, Content> contents = new TreeMap<>(database.now());
    contents.keySet().retainAll(tables);
    return new Snapshot() {
      @Override
      public Position position() {
        return position;
      }

      @Override
      public List<Description> descriptions() {
        return describe(contents);
      }

      @Override
      public List<Chunk> chunks(Table table) {
        return IntStream.range(0, 3)
            .mapToObj(third -> part(table, contents.get(table.id()), third))
            .toList();
      }

      @Override
      public void close() {}
    };
  }

  private Snapshot.Chunk part(Table table, Content pinned, int third) {
    return out -> {
      // Change Tracking's pages are not as of the snapshot's position.
      Content content = database.windows ? database.now().get(table.id()) : pinned;
      for (String row : content.rows()) {
        if (row.charAt(0) % 3 == third) {
          out.add(table.layout(), new Row(row, 2));
        }
      }
      mayFail();
      if (unreadable.getAsBoolean()) {
        throw new BrokenTableException("A row cannot be read.");
      }
      if (fails.getAsBoolean()) {
        throw new SnapshotAbortedException("the table was vacuumed");
      }
      return null;
    };
  }

  @Override
  public Position head() throws SQLException {
    mayFail();
    return Position.counter(database.head());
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
      database.released = Math.max(database.released, (int) stored.releasable().major());
    }
  }

  private void mayFail() throws SQLException {
    if (!lineage.equals(database.lineage) || fails.getAsBoolean()) {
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
