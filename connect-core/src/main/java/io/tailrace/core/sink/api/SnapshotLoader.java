package io.tailrace.core.sink.api;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.List;

/**
 * The part of a {@link Target} that loads snapshots. Each goes into a staging table, which has the
 * shape given to {@link #begin} and {@link #reshape} whatever has been described since, and which
 * lasts through a restart of the sink.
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

  void discard(String table) throws SQLException;
}
