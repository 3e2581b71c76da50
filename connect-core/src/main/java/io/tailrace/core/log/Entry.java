package io.tailrace.core.log;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One statement of the log. A unit is {@link Begin}, what happened, and {@link Commit}. */
public sealed interface Entry {

  /**
   * A run's first entry.
   *
   * @param epoch changes when the source starts over; positions compare only within one
   * @param ancestors the lineages that this one grew from, each with the last position they share
   * @param finished the ids of the tables whose changes after {@code resume} will all follow
   * @param writer absent in logs of release 0.1.0
   */
  record Start(
      String epoch,
      String lineage,
      Map<String, Position> ancestors,
      Position resume,
      List<String> finished,
      @Nullable WriterIdentity writer)
      implements Entry {}

  /**
   * Opens a unit. An empty unit is a heartbeat.
   *
   * @param position where the unit ends
   * @param micros the time of that position, since 1970
   * @param transaction the source's id for the transaction; 0 if it has none
   */
  record Begin(Position position, long micros, long transaction) implements Entry {}

  /** Closes a unit. */
  record Commit() implements Entry {}

  /** A row change in a unit. */
  record Write(Change change) implements Entry {}

  /** Tables emptied together, in a unit. */
  record Truncate(List<Layout> tables) implements Entry {}

  /** In a unit, the effect of one command. Between units, the catalog as it now stands. */
  record Describe(List<Description> descriptions) implements Entry {}

  /** In a unit: a table that was just described is new and empty, so it needs no copy. */
  record Create(String table) implements Entry {}

  /** Between units: a copy without rows. The target's rows count as the table's. */
  record Keep(Table table, boolean create) implements Entry {}

  /** The table's changes stop here, and a copy of it that has begun is void. */
  record Stale(String table) implements Entry {}

  /**
   * A finished table was just described as it is now, later than any earlier run saw it, and all of
   * its changes in this run fit that. So a copy that an earlier run began is not needed after all.
   */
  record SchemaConfirmed(String table) implements Entry {}

  /**
   * A selected table cannot be mirrored: its changes stop here, and a copy that has begun is void.
   * This holds until the run ends, or copies or drops the table.
   *
   * @param name as the source has it, for a table that was never described
   * @param cause whole sentences that name the table and the remedy
   */
  record Broken(String table, String name, String cause) implements Entry {}

  /** Begins a copy, with the table as it was at the position of its rows. */
  record SnapshotBegin(Table table, Position position) implements Entry {}

  /** Copied rows: whole lines of COPY text, each with its line end. */
  record SnapshotRows(Layout layout, String text) implements Entry {}

  /** A change that was held back while the rows were copied. */
  record BackfillWrite(Change change, Begin transaction) implements Entry {}

  /** A description that was held back with the changes; those after it have the new shape. */
  record BackfillReshape(Table table) implements Entry {}

  /** The copies of these tables now equal the source at this position. */
  record SnapshotEnd(List<Table> tables, Position position) implements Entry {}
}
