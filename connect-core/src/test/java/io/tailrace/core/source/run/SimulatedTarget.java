package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.model.Table.Column;
import io.tailrace.core.sink.api.ChangeWriter;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.SchemaApplier;
import io.tailrace.core.sink.api.SnapshotLoader;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.Target;
import io.tailrace.core.source.run.SimulatedDatabase.Heap;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stand-in target with transactions. It refuses what PostgreSQL would, and at every commit checks
 * that each live table is in a state that the source really had.
 */
final class SimulatedTarget implements Target, ChangeWriter, SchemaApplier, SnapshotLoader {
  Progress progress = Progress.NONE;
  final Map<String, TableState> states = new HashMap<>();

  /** Tables that refuse every change until a copy has replaced their rows. */
  final Set<String> drifted = new HashSet<>();

  /** Tables that cannot be mirrored: they refuse their copies too. */
  final Set<String> unfit = new HashSet<>();

  private final SimulatedDatabase source;
  private final Conditions conditions;
  private final SimulatedChunkLoader chunks;
  private Data committed = new Data(Map.of(), Map.of(), Map.of(), Map.of()).copy();
  private Data data = committed.copy();
  private final Set<String> replaced = new HashSet<>();

  /** Tables whose snapshots end without their rows, since a truncate follows. */
  private final Set<String> emptied = new HashSet<>();

  /** How seldom a deferred end gets ready. */
  private final int readyOneIn;

  /** The values never change, so that a copy of the maps is one of the whole. */
  private record Data(
      Map<String, List<Column>> shapes,
      Map<String, Content> rows,
      Map<String, SimulatedStagingTable> staged,
      Map<String, List<Entry>> queues) {
    Data copy() {
      return new Data(
          new HashMap<>(shapes), new HashMap<>(rows), new HashMap<>(staged), new HashMap<>(queues));
    }
  }

  SimulatedTarget(SimulatedDatabase source, SimulatedTopic topic, Conditions conditions) {
    this.source = source;
    this.conditions = conditions;
    chunks = new SimulatedChunkLoader(topic, conditions);
    readyOneIn = conditions.pick(2, 12, 40);
  }

  @Nullable Content content(String table) {
    return committed.rows().get(table);
  }

  /** Where the table's snapshot began, if one is under way. */
  Optional<Position> snapshotPosition(String table) {
    return Optional.ofNullable(committed.staged().get(table)).map(it -> it.begin().position());
  }

  /** As another task would, at any time. */
  void loadAChunk() {
    chunks.loadOneOf(
        committed.staged().values().stream().flatMap(table -> table.named().stream()).toList());
  }

  @Override
  public ChangeWriter changes() {
    return this;
  }

  @Override
  public SchemaApplier schema() {
    return this;
  }

  @Override
  public SnapshotLoader snapshots() {
    return this;
  }

  @Override
  public boolean describe(List<Description> descriptions) {
    Map<String, List<Column>> before = new HashMap<>(data.shapes());
    for (Description description : descriptions) {
      if (description instanceof Table table) {
        data.shapes().put(table.id(), table.columns());
        data.rows().computeIfPresent(table.id(), (id, rows) -> rows.reshaped(table.columns()));
      } else {
        data.shapes().remove(description.id());
        data.rows().remove(description.id());
      }
    }
    return !before.equals(data.shapes());
  }

  @Override
  public void create(String table) throws SQLException {
    requireFit(table);
    assertThat(data.shapes()).containsKey(table);
    data.rows().put(table, new Content(data.shapes().get(table), List.of()));
  }

  @Override
  public void keep(Table table, boolean create) {
    throw new AssertionError("No schedule keeps rows");
  }

  @Override
  public void setLive(String table, boolean live) {}

  @Override
  public void write(Change change) throws SQLException {
    String table = change.layout().table();
    requireFit(table);
    if (drifted.contains(table) && !replaced.contains(table)) {
      throw TableException.stopped(List.of(table), new SQLException("no such row"));
    }
    mayFail();
    data.rows().put(table, data.rows().get(table).after(change));
  }

  @Override
  public void truncate(List<String> tables) {
    tables.forEach(table -> data.rows().put(table, data.rows().get(table).with(List.of())));
  }

  @Override
  public void begin(Entry.SnapshotBegin begin) {
    SimulatedStagingTable table = new SimulatedStagingTable(begin, chunks.topicEnds());
    assertThat(data.staged().put(begin.table().id(), table)).isNull();
  }

  @Override
  public void resume(String table) {
    data.staged().put(table, data.staged().get(table).resume());
  }

  @Override
  public void load(Layout layout, String lines, String key) throws SQLException {
    requireFit(layout.table());
    mayFail();
    SimulatedStagingTable table = data.staged().get(layout.table());
    boolean elsewhere =
        table.isSameAs(committed.staged().get(layout.table())) && conditions.oneIn(2);
    data.staged()
        .put(layout.table(), table.load(new Entry.SnapshotRows(layout, lines), key, elsewhere));
  }

  @Override
  public void chunk(Entry.SnapshotChunk chunk) {
    data.staged().put(chunk.table(), data.staged().get(chunk.table()).name(chunk));
  }

  @Override
  public void queue(Entry.BackfillWrite write) throws SQLException {
    mayFail();
    String table = write.change().layout().table();
    conditions.reachIf(isDeferred(table), Situation.CHANGE_DURING_A_DEFERRED_END);
    enqueue(table, write);
  }

  @Override
  public void reshape(Table table) {
    assertThat(data.staged()).containsKey(table.id());
    enqueue(table.id(), new Entry.BackfillReshape(table));
  }

  private void enqueue(String table, Entry entry) {
    data.queues().put(table, Stream.concat(queue(data, table).stream(), Stream.of(entry)).toList());
  }

  private static List<Entry> queue(Data in, String table) {
    return in.queues().getOrDefault(table, List.of());
  }

  @Override
  public boolean end(List<Table> tables) {
    for (Table table : tables) {
      String id = table.id();
      data.shapes().put(id, table.columns());
      data.staged().put(id, data.staged().get(id).end(queue(data, id).size()));
    }
    return !conditions.oneIn(3);
  }

  @Override
  public Step prepareEnd(List<String> tables) throws SQLException {
    for (String table : tables) {
      if (!chunks.hasLoaded(data.staged().get(table).named())) {
        return Step.WAITING;
      }
    }
    if (conditions.oneIn(conditions.calm ? 2 : readyOneIn)) {
      return Step.READY;
    }
    if (conditions.oneIn(2)) {
      return Step.WAITING;
    }
    for (String table : tables) {
      // As another session would, once the deferral is committed: no rollback takes this back.
      if (isDeferred(table)
          && committed.staged().get(table).isSameAs(data.staged().get(table))
          && committed.rows().containsKey(table)) {
        Content rows = replay(committed, table);
        committed.rows().put(table, rows);
        data.rows().put(table, rows);
      }
    }
    return Step.ADVANCED;
  }

  private boolean isDeferred(String table) {
    return committed.staged().containsKey(table)
        && progress.history().deferred().stream().anyMatch(end -> end.contains(table));
  }

  private Content replay(Data in, String table) throws SQLException {
    SimulatedStagingTable staged = in.staged().get(table);
    return staged.replay(chunks.rowsFor(staged), queue(in, table), conditions);
  }

  @Override
  public void expectTruncate(String table) {
    emptied.add(table);
  }

  @Override
  public void finishEnd(List<String> tables) throws SQLException {
    for (String table : tables) {
      requireFit(table);
      replaced.add(table);
      Content rows = replay(data, table);
      assertThat(rows.columns()).as("columns of " + table).isEqualTo(data.shapes().get(table));
      data.rows().put(table, emptied.remove(table) ? rows.with(List.of()) : rows);
      discard(table);
    }
  }

  @Override
  public boolean mayOvertakeEnd(List<Description> descriptions, List<String> tables) {
    return descriptions.stream().map(Description::id).noneMatch(tables::contains);
  }

  @Override
  public void discard(String table) {
    data.staged().remove(table);
    data.queues().remove(table);
  }

  @Override
  public void discardUnbegun() {
    data.queues().keySet().retainAll(data.staged().keySet());
  }

  @Override
  public void waiting(Entry.SnapshotWait wait) {}

  @Override
  public void commit(Progress reached, Map<String, TableState> tables) throws SQLException {
    mayFail();
    committed = data.copy();
    drifted.removeAll(replaced);
    replaced.clear();
    progress = reached;
    states.putAll(tables);
    states.values().removeIf(state -> state.phase() == TableState.Phase.GONE);
    states.forEach(this::checkAgainstSource);
    for (String table : data.staged().keySet()) {
      assertThat(states.get(table).phase()).as(table).isEqualTo(TableState.Phase.COPYING);
    }
    // The client may not learn that it committed.
    mayFail();
  }

  private void checkAgainstSource(String table, TableState state) {
    if (state.phase() == TableState.Phase.LIVE) {
      Progress.History history = progress.history();
      Position at =
          state.position() == null
              ? history.position()
              : Position.max(history.position(), state.position());
      Heap had = source.at(history.lineage(), at.major()).after().get(table);
      if (!Objects.equals(content(table), had == null ? null : had.content())) {
        throw new AssertionError(
            "%s at %s holds %s, and the source had %s"
                .formatted(table, at, content(table), had == null ? null : had.content()));
      }
    }
  }

  @Override
  public void rollback() {
    data = committed.copy();
    emptied.clear();
    replaced.clear();
  }

  private void requireFit(String table) throws TableException {
    if (unfit.contains(table)) {
      throw TableException.broken(List.of(table), "It is unfit.", null);
    }
  }

  private void mayFail() throws SQLException {
    if (conditions.fails(150)) {
      throw new SQLException("the target went away");
    }
  }
}
