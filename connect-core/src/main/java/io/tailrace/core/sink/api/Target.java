package io.tailrace.core.sink.api;

import io.tailrace.core.model.Position;
import java.sql.SQLException;
import java.util.Map;

/**
 * The database that a sink writes one log to, in three parts: rows, DDL and snapshots. All calls
 * between two commits, to any part, belong to one transaction and take effect in the order they are
 * made. Tables go by their source ids.
 *
 * <p>A failure that concerns only some tables is a {@link TableException}.
 */
public interface Target {

  ChangeWriter changes();

  SchemaApplier schema();

  SnapshotLoader snapshots();

  /** A table's name, for a message. */
  default String label(String table) {
    return "id " + table;
  }

  /** Notes the name of a table that may never have been described. */
  default void setLabel(String table, String name) {}

  /** The source's position of the work that follows, for tombstones and dead letters. */
  default void setPosition(Position position) {}

  /**
   * Commits, with the progress.
   *
   * @param tables the states that have changed; {@link TableState.Phase#GONE} ones are to be
   *     deleted
   */
  void commit(Progress progress, Map<String, TableState> tables) throws SQLException;

  /** Returns to the last commit, in memory too. The three parts may be new ones afterwards. */
  void rollback() throws SQLException;
}
