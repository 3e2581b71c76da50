package io.tailrace.core.sink;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.Progress.History;
import io.tailrace.core.sink.api.SnapshotState;
import io.tailrace.core.sink.api.SnapshotState.Stage;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Moves tables from one {@link Phase} to another, and tells the target. A table becomes live only
 * with rows that have missed no change.
 *
 * @param skipped why a table may not take the entry at hand
 */
record TableLifecycle(
    Target target,
    TableStateCache states,
    SourceCursor cursor,
    Function<String, Optional<String>> skipped) {

  /** Whether the table is live and lacks the open transaction. */
  boolean needsTransaction(String id) {
    Position at = cursor.transaction().position();
    TableState state = states.of(id);
    return state.phase() == Phase.LIVE
        && at.isAfter(cursor.history().position())
        && (state.position() == null || at.isAfter(state.position()));
  }

  void beginSnapshot(Entry.SnapshotBegin begin) throws SQLException {
    String id = begin.table().id();
    freeze(id);
    target.setLabel(id, begin.table().label());
    if (admit(id)) {
      SnapshotState snapshot =
          new SnapshotState(begin.id(), Stage.READING, begin.position(), Map.of());
      states.set(id, new TableState(Phase.COPYING, states.of(id).position(), null, snapshot));
      target.snapshots().begin(begin);
    }
  }

  /**
   * The source goes on with a snapshot after this chunk, and sends the table's changes from a
   * position on. The target may be further: then it has all that it needs of that snapshot.
   */
  void resumeSnapshot(String id, ChunkId last, Position from) throws SQLException {
    TableState state = states.of(id);
    if (state.snapshot() == null || !state.snapshot().covers(last)) {
      markIncomplete(id);
      // Its rows are older than the snapshot, so they must not be revived.
      states.set(id, new TableState(Phase.BROKEN, null, state.cause()));
    } else if (state.phase() == Phase.COPYING) {
      resumeQueue(id, from);
    } else {
      resume(id, from);
    }
  }

  private void resumeQueue(String id, Position from) throws SQLException {
    TableState state = states.of(id);
    SnapshotState snapshot = requireNonNull(state.snapshot());
    Position has = Position.max(snapshot.position(), cursor.history().position());
    if (from.isAfter(has)) {
      freeze(id);
      states.set(id, new TableState(Phase.BROKEN, null));
      return;
    }
    states.set(id, state.with(snapshot.at(has)));
    if (snapshot.stage() == Stage.READING) {
      target.snapshots().resume(id);
    }
  }

  void create(String id) throws SQLException {
    if (admit(id)) {
      target.schema().create(id);
      states.set(id, new TableState(Phase.LIVE, null));
    }
  }

  void keep(Table table, boolean create) throws SQLException {
    String id = table.id();
    target.setLabel(id, table.label());
    TableState before = states.of(id);
    if (before.cause() != null) {
      markIncomplete(id);
    } else if (admit(id)) {
      target.schema().keep(table, create);
      // A first start that is repeated finds its own changes there, and must not apply them again.
      states.set(id, new TableState(Phase.LIVE, before.position()));
    }
  }

  /** The source sends this table's changes from a position on. It must have all earlier ones. */
  void resume(String id, Position from) throws SQLException {
    if (states.of(id).isIn(Stage.ENDED)) {
      resumeQueue(id, from);
      return;
    }
    boolean wasLive = states.of(id).phase() == Phase.LIVE;
    Position has = positionOf(id);
    // Changes that a frozen table missed do not fit descriptions that were applied ahead of them.
    if (has == null
        || from.isAfter(has)
        || (!wasLive && cursor.history().described().isAfter(has))) {
      markIncomplete(id);
      return;
    }
    if (!wasLive) {
      freeze(id);
      target.schema().setLive(id, true);
    }
    states.set(id, new TableState(Phase.LIVE, has, null, states.of(id).snapshot()));
  }

  /** Revives a table that has missed no change, and is broken only by descriptions ahead of it. */
  void confirmSchema(String id) throws SQLException {
    Position has = states.of(id).position();
    if (states.of(id).phase() == Phase.BROKEN
        && has != null
        && !cursor.history().position().isAfter(has)) {
      target.schema().setLive(id, true);
      states.set(id, new TableState(Phase.LIVE, has, null, states.of(id).snapshot()));
    }
  }

  /** Stops the table's changes and voids its snapshot, and notes the position of its rows. */
  void freeze(String id) throws SQLException {
    TableState state = states.of(id);
    if (state.phase() == Phase.GONE) {
      return;
    }
    // With part of the open transaction in them, its rows are as of no position.
    boolean torn = cursor.hasTouched(id) && needsTransaction(id);
    Position has = torn ? null : positionOf(id);
    if (state.phase() == Phase.COPYING) {
      target.snapshots().discard(id);
    } else if (state.phase() == Phase.LIVE) {
      target.schema().setLive(id, false);
    }
    SnapshotState origin = state.phase() == Phase.COPYING ? null : state.snapshot();
    states.set(id, new TableState(Phase.FROZEN, has, state.cause(), origin));
  }

  /**
   * Breaks a table for changes that it lacks. It keeps its position, from which a run may resume.
   */
  void markIncomplete(String id) throws SQLException {
    freeze(id);
    TableState state = states.of(id);
    states.set(id, new TableState(Phase.BROKEN, state.position(), state.cause(), state.snapshot()));
  }

  /** Its rows are as of no position from here on, so that nothing but a snapshot revives it. */
  void breakTable(String id, String cause) throws SQLException {
    freeze(id);
    states.set(id, new TableState(Phase.BROKEN, null, cause));
  }

  /** Returns whether the dropped object was a table that the target knew. */
  boolean drop(String id) throws SQLException {
    Phase phase = states.of(id).phase();
    if (phase == Phase.COPYING) {
      target.snapshots().discard(id);
    }
    if (phase != Phase.GONE) {
      states.set(id, new TableState(Phase.GONE, null));
    }
    return phase != Phase.GONE;
  }

  /** Whether the table may be created or loaded. If not, this breaks it. */
  private boolean admit(String id) throws SQLException {
    Optional<String> obstacle = skipped.apply(id);
    if (obstacle.isEmpty()) {
      obstacle = target.schema().obstacle(id);
    }
    if (obstacle.isPresent()) {
      breakTable(id, obstacle.get());
    }
    return obstacle.isEmpty();
  }

  private @Nullable Position positionOf(String id) {
    TableState state = states.of(id);
    History history = cursor.historyIfStarted();
    if (state.phase() != Phase.LIVE || history == null) {
      return state.position();
    }
    Position shared = history.position();
    return state.position() == null ? shared : Position.max(shared, state.position());
  }
}
