package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.ChangeWriter;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.SchemaApplier;
import io.tailrace.core.sink.api.SnapshotLoader;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.Target;
import io.tailrace.core.source.run.SimulatedDatabase.Content;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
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

  /** Decides which ends of snapshots are deferred, and for how long. */
  final Random delays = new Random(0);

  /** The changes that have arrived for a table while its end was deferred. */
  int deferredChanges;

  private final SimulatedDatabase source;
  private final BooleanSupplier fails;
  private Data committed = new Data(Map.of(), Map.of(), Map.of());
  private Data data = committed.copy();
  private final Set<String> replaced = new HashSet<>();

  private record Data(
      Map<String, Integer> shapes, Map<String, List<String>> rows, Map<String, Content> copies) {
    Data copy() {
      return new Data(new HashMap<>(shapes), new HashMap<>(rows), new HashMap<>(copies));
    }
  }

  SimulatedTarget(SimulatedDatabase source, BooleanSupplier fails) {
    this.source = source;
    this.fails = fails;
  }

  @Nullable Content content(String table) {
    List<String> rows = committed.rows().get(table);
    return rows == null ? null : new Content(committed.shapes().get(table), rows);
  }

  private static int shape(Layout layout) {
    return Integer.parseInt(layout.fields().get(1).name().substring(1));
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
  public void startOver() {
    data.copies().clear();
  }

  @Override
  public boolean describe(List<Description> descriptions) {
    Map<String, Integer> before = new HashMap<>(data.shapes());
    for (Description description : descriptions) {
      if (description instanceof Table table) {
        data.shapes().put(table.id(), shape(table.layout()));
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
    data.rows().put(table, List.of());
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
    assertThat(shape(change.layout())).as("shape of " + table).isEqualTo(data.shapes().get(table));
    data.rows().put(table, changed(data.rows().get(table), change));
  }

  private List<String> changed(List<String> before, Change change) throws SQLException {
    mayFail();
    List<String> rows = new ArrayList<>(before);
    String row = change.row().text();
    if (change.operation() == Change.Operation.DELETE) {
      assertThat(rows.remove(row)).as("the deleted row exists").isTrue();
    } else if (change.operation() != Change.Operation.INSERT) {
      rows.removeIf(other -> other.charAt(0) == row.charAt(0));
    }
    if (change.operation() == Change.Operation.INSERT
        || change.operation() == Change.Operation.UPSERT) {
      rows.add(row);
    }
    return rows.stream().sorted().toList();
  }

  @Override
  public void truncate(List<String> tables) {
    tables.forEach(table -> data.rows().put(table, List.of()));
  }

  @Override
  public void begin(Table table) {
    assertThat(data.copies().put(table.id(), new Content(shape(table.layout()), List.of())))
        .isNull();
  }

  @Override
  public void load(Layout layout, String lines) throws SQLException {
    requireFit(layout.table());
    Content copy = data.copies().get(layout.table());
    List<String> rows = Stream.concat(copy.rows().stream(), lines.lines()).sorted().toList();
    data.copies().put(layout.table(), new Content(copy.shape(), rows));
  }

  @Override
  public void backfill(Entry.BackfillWrite write) throws SQLException {
    Change change = write.change();
    deferredChanges += isDeferred(change.layout().table()) ? 1 : 0;
    Content copy = data.copies().get(change.layout().table());
    assertThat(shape(change.layout())).as("shape of the copy").isEqualTo(copy.shape());
    data.copies()
        .put(change.layout().table(), new Content(copy.shape(), changed(copy.rows(), change)));
  }

  @Override
  public void reshape(Table table) {
    data.copies()
        .put(table.id(), new Content(shape(table.layout()), data.copies().get(table.id()).rows()));
  }

  @Override
  public void end(List<Table> tables) throws SQLException {
    for (Table table : tables) {
      publish(table.id(), shape(table.layout()));
    }
  }

  private void publish(String table, int shape) throws SQLException {
    requireFit(table);
    replaced.add(table);
    Content copy = data.copies().remove(table);
    assertThat(copy.shape()).isEqualTo(shape);
    data.shapes().put(table, shape);
    data.rows().put(table, copy.rows());
  }

  @Override
  public boolean deferEnd(List<Table> tables) {
    if (delays.nextBoolean()) {
      return false;
    }
    tables.forEach(table -> data.shapes().put(table.id(), shape(table.layout())));
    return true;
  }

  @Override
  public Step prepareEnd(List<String> tables) {
    Step step = Step.values()[delays.nextInt(12) == 0 ? 2 : delays.nextInt(2)];
    for (String table : tables) {
      // As another session would, once the deferral is committed: no rollback takes this back.
      if (step == Step.ADVANCED && isDeferred(table) && committed.rows().containsKey(table)) {
        List<String> staged = committed.copies().get(table).rows();
        committed.rows().put(table, staged);
        data.rows().put(table, staged);
      }
    }
    return step;
  }

  private boolean isDeferred(String table) {
    return progress.history() != null
        && progress.history().deferred().stream().anyMatch(end -> end.contains(table));
  }

  @Override
  public void finishEnd(List<String> tables) throws SQLException {
    for (String table : tables) {
      publish(table, data.shapes().get(table));
    }
  }

  @Override
  public void discard(String table) {
    assertThat(data.copies().remove(table)).isNotNull();
  }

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
      assertThat(content(table))
          .as("%s at %s", table, at)
          .isEqualTo(source.at(history.lineage(), at.major()).after().get(table));
    }
  }

  @Override
  public void rollback() {
    data = committed.copy();
    replaced.clear();
  }

  private void requireFit(String table) throws TableException {
    if (unfit.contains(table)) {
      throw TableException.broken(List.of(table), "It is unfit.", null);
    }
  }

  private void mayFail() throws SQLException {
    if (fails.getAsBoolean()) {
      throw new SQLException("the target went away");
    }
  }
}
