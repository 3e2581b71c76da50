package io.tailrace.core.sink.api;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The database that a sink writes one log to. All calls between two commits belong to one
 * transaction, and take effect in the order they are made. Tables go by their source ids.
 *
 * <p>Descriptions always arrive in their place, also those of tables that are not live. A table
 * comes to exist only through {@link #create}, {@link #keep} or {@link #endSnapshots}. A copy is
 * built in a table of its own, which has the shape of {@link #beginSnapshot} and {@link
 * #reshapeSnapshot} whatever has been described since, and which lasts through a restart of the
 * sink.
 *
 * <p>A failure that concerns only some tables is a {@link TableException}.
 */
public interface Target {

  /** The source has started over: its ids may now mean other objects, and no table is live. */
  void startOver() throws SQLException;

  /** A table's name, for a message. */
  default String label(String table) {
    return "id " + table;
  }

  /** Notes the name of a table that may never have been described. */
  default void setLabel(String table, String name) {}

  /**
   * Why a described table cannot be mirrored, if that is known without trying. Unlike an exception,
   * this costs no rollback.
   */
  default Optional<String> obstacle(String table) throws SQLException {
    return Optional.empty();
  }

  /**
   * Writes the changes that are held back, so that their failure is not put down to what follows.
   */
  default void flush() throws SQLException {}

  /** The changes that follow were made by this unit. An empty one precedes the end of a copy. */
  void setSourceTransaction(Entry.Begin unit);

  /** Follows the descriptions as far as stale rows allow, and returns whether any was news. */
  boolean describe(List<Description> descriptions) throws SQLException;

  /** Makes a described table exist, empty and live. */
  void create(String table) throws SQLException;

  /** Makes a table live with the rows it has; if it is missing, creates it or fails. */
  void keep(Table table, boolean create) throws SQLException;

  /** Whether a table's rows follow the source. Stale rows need not fit its later descriptions. */
  void setLive(String table, boolean live) throws SQLException;

  void write(Change change) throws SQLException;

  void truncate(List<String> tables) throws SQLException;

  void beginSnapshot(Table table) throws SQLException;

  /** The layout lacks a column of the copy's shape if the source has dropped it meanwhile. */
  void loadRows(Layout layout, String lines) throws SQLException;

  /** Applies a change to the copy, after all of its rows. */
  void backfill(Change change) throws SQLException;

  void reshapeSnapshot(Table table) throws SQLException;

  /** Gives the tables these descriptions and the rows of their copies, and makes them live. */
  void endSnapshots(List<Table> tables) throws SQLException;

  void discardSnapshot(String table) throws SQLException;

  /**
   * Commits, with the progress.
   *
   * @param tables the states that have changed; {@link TableState.Phase#GONE} ones are to be
   *     deleted
   */
  void commit(Progress progress, Map<String, TableState> tables) throws SQLException;

  /** Returns to the last commit, in memory too. */
  void rollback() throws SQLException;
}
