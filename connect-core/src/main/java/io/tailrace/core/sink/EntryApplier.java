package io.tailrace.core.sink;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, for each entry of the followed run, whether the target still needs it. A run may repeat
 * what an earlier one delivered, so everything is judged by position: a table's changes by that
 * table's, descriptions by the highest that any run reached.
 */
final class EntryApplier {
  private static final Logger LOG = LoggerFactory.getLogger(EntryApplier.class);

  private final Target target;
  private final TableStateCache tables;

  /** Why a table may not take the entry at hand. */
  private final Function<String, Optional<String>> excluded;

  private Progress.@Nullable History history;
  private Entry.@Nullable Begin unit;

  /** What the open unit has written, emptied or described so far. */
  private final Set<String> touched = new HashSet<>();

  EntryApplier(
      Target target,
      TableStateCache tables,
      Function<String, Optional<String>> excluded,
      Progress.@Nullable History history) {
    this.excluded = excluded;
    this.target = target;
    this.tables = tables;
    this.history = history;
  }

  Progress.@Nullable History history() {
    return history;
  }

  boolean isInUnit() {
    return unit != null;
  }

  void apply(Entry entry) throws SQLException {
    if (entry instanceof Entry.Write write) {
      String id = write.change().layout().table();
      if (needsUnit(id)) {
        touched.add(id);
        target.write(write.change());
      }
    } else if (entry instanceof Entry.Begin begin) {
      check(unit == null, "a unit begins inside another");
      unit = begin;
      touched.clear();
      target.setSourceTransaction(begin);
    } else if (entry instanceof Entry.Commit) {
      history = started().after(openUnit());
      unit = null;
    } else if (entry instanceof Entry.Truncate truncate) {
      truncate(truncate.tables());
    } else if (entry instanceof Entry.Describe describe) {
      describe(describe.descriptions());
    } else if (entry instanceof Entry.Create create) {
      create(create.table());
    } else if (entry instanceof Entry.Stale stale) {
      freeze(stale.table());
    } else if (entry instanceof Entry.SchemaConfirmed vouch) {
      revive(vouch.table());
    } else if (entry instanceof Entry.Broken broken) {
      target.setLabel(broken.table(), broken.name());
      breakTable(broken.table(), broken.cause());
    } else {
      check(unit == null, "a copy or a run begins inside a unit");
      applyBetweenUnits(entry);
    }
  }

  private void applyBetweenUnits(Entry entry) throws SQLException {
    if (entry instanceof Entry.SnapshotRows rows) {
      if (isCopying(rows.layout().table())) {
        target.loadRows(rows.layout(), rows.text());
      }
    } else if (entry instanceof Entry.BackfillWrite held) {
      if (isCopying(held.change().layout().table())) {
        target.setSourceTransaction(held.transaction());
        target.backfill(held.change());
      }
    } else if (entry instanceof Entry.BackfillReshape reshape) {
      if (isCopying(reshape.table().id())) {
        target.reshapeSnapshot(reshape.table());
      }
    } else if (entry instanceof Entry.SnapshotBegin begin) {
      beginSnapshot(begin.table());
    } else if (entry instanceof Entry.SnapshotEnd end) {
      endCopy(end);
    } else if (entry instanceof Entry.Keep keep) {
      keep(keep.table(), keep.create());
    } else if (entry instanceof Entry.Start start) {
      start(start);
    }
  }

  private void beginSnapshot(Table table) throws SQLException {
    String id = table.id();
    freeze(id);
    target.setLabel(id, table.label());
    if (admits(id)) {
      tables.set(id, new TableState(Phase.COPYING, tables.of(id).position()));
      target.beginSnapshot(table);
    }
  }

  private void keep(Table table, boolean create) throws SQLException {
    String id = table.id();
    target.setLabel(id, table.label());
    // A first start that is repeated finds its own changes there, and must not apply them again.
    TableState before = tables.of(id);
    if (before.cause() != null) {
      markBroken(id);
    } else if (admits(id)) {
      target.keep(table, create);
      tables.set(id, new TableState(Phase.LIVE, before.position()));
    }
  }

  /** Whether the table may be made or copied. If not, it is broken. */
  private boolean admits(String id) throws SQLException {
    Optional<String> obstacle = excluded.apply(id);
    if (obstacle.isEmpty()) {
      obstacle = target.obstacle(id);
    }
    if (obstacle.isPresent()) {
      breakTable(id, obstacle.get());
    }
    return obstacle.isEmpty();
  }

  /** Its rows are as of no position from here on, so that nothing but a copy revives it. */
  void breakTable(String id, String cause) throws SQLException {
    freeze(id);
    tables.set(id, new TableState(Phase.BROKEN, null, cause));
  }

  private void start(Entry.Start start) throws SQLException {
    Progress.History before = history;
    boolean continues = before != null && before.isContinuedBy(start);
    // Tables without a history: the target's progress was deleted, and the log is read again.
    boolean startsOver = !continues && (before != null || !tables.known().isEmpty());
    if (startsOver) {
      LOG.info("The source has started over: every table needs a new copy");
    }
    Set<String> listed = new HashSet<>(start.finished());
    Set<String> all = tables.known();
    all.addAll(listed);
    for (String id : all) {
      if (continues && listed.contains(id)) {
        resume(id, start.resume());
      } else {
        freeze(id);
        if (!continues) {
          tables.set(id, new TableState(listed.contains(id) ? Phase.BROKEN : Phase.GONE, null));
        }
      }
    }
    if (before != null && continues) {
      history = before.resumedBy(start);
    } else {
      history = Progress.History.startedBy(start);
      if (startsOver) {
        target.startOver();
      }
    }
  }

  /** The source sends this table's changes from a position on. Are all earlier ones here? */
  private void resume(String id, Position from) throws SQLException {
    boolean wasLive = tables.of(id).phase() == Phase.LIVE;
    Position has = positionOf(id);
    // Changes that a frozen table missed do not fit descriptions that were applied ahead of them.
    if (has == null || from.isAfter(has) || (!wasLive && started().described().isAfter(has))) {
      markBroken(id);
      return;
    }
    if (!wasLive) {
      freeze(id);
      target.setLive(id, true);
    }
    tables.set(id, new TableState(Phase.LIVE, has));
  }

  /** Mends a table that has missed no change, and is broken only by descriptions ahead of it. */
  private void revive(String id) throws SQLException {
    Position has = tables.of(id).position();
    if (tables.of(id).phase() == Phase.BROKEN
        && has != null
        && !started().position().isAfter(has)) {
      target.setLive(id, true);
      tables.set(id, new TableState(Phase.LIVE, has));
    }
  }

  private void create(String id) throws SQLException {
    Position at = openUnit().position();
    if (at.isAfter(started().highest())) {
      touched.add(id);
      if (admits(id)) {
        target.create(id);
        tables.set(id, new TableState(Phase.LIVE, null));
      }
    } else {
      resume(id, at);
    }
  }

  private void freeze(String id) throws SQLException {
    Phase phase = tables.of(id).phase();
    if (phase == Phase.GONE) {
      return;
    }
    // With part of the open unit in them, its rows are as of no position.
    boolean torn = unit != null && touched.contains(id) && needsUnit(id);
    Position has = torn ? null : positionOf(id);
    if (phase == Phase.COPYING) {
      target.discardSnapshot(id);
    } else if (phase == Phase.LIVE) {
      target.setLive(id, false);
    }
    tables.set(id, new TableState(Phase.FROZEN, has, tables.of(id).cause()));
  }

  private void markBroken(String id) throws SQLException {
    freeze(id);
    tables.set(id, new TableState(Phase.BROKEN, tables.of(id).position(), tables.of(id).cause()));
  }

  private void truncate(List<Layout> emptied) throws SQLException {
    List<String> needed = emptied.stream().map(Layout::table).filter(this::needsUnit).toList();
    if (!needed.isEmpty()) {
      touched.addAll(needed);
      target.truncate(needed);
    }
  }

  private void describe(List<Description> descriptions) throws SQLException {
    Position at = unit == null ? started().position() : unit.position();
    boolean repeated = unit != null && !at.isAfter(started().highest());
    List<Description> needed = new ArrayList<>();
    for (Description description : descriptions) {
      String id = description.id();
      touched.add(id);
      boolean dropsTable =
          description instanceof Description.Dropped && tables.of(id).phase() != Phase.GONE;
      if (dropsTable) {
        if (tables.of(id).phase() == Phase.COPYING) {
          target.discardSnapshot(id);
        }
        tables.set(id, new TableState(Phase.GONE, null));
      }
      if (!repeated || dropsTable) {
        needed.add(description);
      } else if (needsUnit(id)) {
        // The run that first delivered this unit did not have the table selected.
        markBroken(id);
      }
    }
    if (!needed.isEmpty() && target.describe(needed)) {
      Position applied = Position.max(at, started().highest());
      // Between units it is later than the last one, and so than the rows that stand there.
      history = started().describedAt(unit == null ? applied.next() : applied);
    }
  }

  private void endCopy(Entry.SnapshotEnd end) throws SQLException {
    List<Table> copied = end.tables().stream().filter(table -> isCopying(table.id())).toList();
    if (!copied.isEmpty()) {
      target.setSourceTransaction(new Entry.Begin(end.position(), started().micros(), 0));
      target.endSnapshots(copied);
    }
    copied.forEach(table -> tables.set(table.id(), new TableState(Phase.LIVE, end.position())));
    history = started().copiedAt(end.position());
  }

  /** Whether the table is live and lacks the open unit. */
  private boolean needsUnit(String id) {
    Position at = openUnit().position();
    TableState state = tables.of(id);
    return state.phase() == Phase.LIVE
        && at.isAfter(started().position())
        && (state.position() == null || at.isAfter(state.position()));
  }

  private @Nullable Position positionOf(String id) {
    TableState state = tables.of(id);
    if (state.phase() != Phase.LIVE || history == null) {
      return state.position();
    }
    Position shared = started().position();
    return state.position() == null ? shared : Position.max(shared, state.position());
  }

  /** False if the table has broken since the source began its copy. */
  private boolean isCopying(String id) {
    Phase phase = tables.of(id).phase();
    check(
        phase == Phase.COPYING || phase == Phase.BROKEN, "it continues a copy that has not begun");
    return phase == Phase.COPYING;
  }

  private Entry.Begin openUnit() {
    check(unit != null, "a change stands outside any unit");
    return requireNonNull(unit);
  }

  private Progress.History started() {
    check(history != null, "its run has no first entry");
    return requireNonNull(history);
  }

  private static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
