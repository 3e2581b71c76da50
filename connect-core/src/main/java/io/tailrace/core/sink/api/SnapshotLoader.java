package io.tailrace.core.sink.api;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.List;

/**
 * The part of a {@link Target} that loads snapshots. Each goes into a staging table, which has the
 * shape given to {@link #begin} and {@link #reshape} whatever has been described since, and which
 * lasts through a restart of the sink.
 *
 * <p>Ending a large snapshot can take hours, so a loader may {@linkplain #deferEnd defer} that
 * while the other tables go on. One that never does needs none of the default methods.
 */
public interface SnapshotLoader {

  void begin(Table table) throws SQLException;

  /** The layout lacks a column of the staging table if the source has dropped it meanwhile. */
  void load(Layout layout, String lines) throws SQLException;

  /** Applies a change to the staging table, after all of its rows. */
  void backfill(Entry.BackfillWrite write) throws SQLException;

  void reshape(Table table) throws SQLException;

  /** Gives the tables these descriptions and their staged rows, and makes them live. */
  void end(List<Table> tables) throws SQLException;

  /** Drops the staging table, also one whose end is deferred. */
  void discard(String table) throws SQLException;

  /**
   * Offered before {@link #end}. If it returns true, the loader has noted the descriptions, the
   * tables' further changes arrive at {@link #queue}, and {@link #finishEnd} takes the place of
   * {@code end}. All that holds through a restart.
   */
  default boolean deferEnd(List<Table> tables) throws SQLException {
    return false;
  }

  /** Like {@link #backfill}, but it may be inside a source transaction. */
  default void queue(Entry.BackfillWrite write) throws SQLException {
    backfill(write);
  }

  /** How far {@link #prepareEnd} has got. */
  enum Step {
    /** It has done nothing, since work in the background is still running. */
    WAITING,
    /** It has done a part, which is to be committed. */
    ADVANCED,
    /** What is left is for {@link #finishEnd}. */
    READY
  }

  /**
   * Between source transactions: takes a short step towards a deferred end. The tables may get
   * their new rows early, outside the target's transaction.
   */
  default Step prepareEnd(List<String> tables) throws SQLException {
    return Step.READY;
  }

  /** Does all that is left of a deferred end, however long that takes. */
  default void finishEnd(List<String> tables) throws SQLException {}

  /** Whether these descriptions may be applied ahead of the deferred ends. */
  default boolean mayOvertakeEnds(List<Description> descriptions) {
    return false;
  }
}
