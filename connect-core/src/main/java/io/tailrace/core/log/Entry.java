package io.tailrace.core.log;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One statement of the log. A source transaction is {@link Begin}, its effects, and {@link Commit}.
 * Tables go by their source ids. Most entries are stored as JSON, so their components keep their
 * names.
 */
public sealed interface Entry {

  /**
   * A run's first entry.
   *
   * @param epoch changes when the source starts over; positions compare only within one
   * @param ancestors the lineages that this one grew from, each with the last position they share
   * @param finished the streaming tables: all their changes after {@code resume} will follow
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
   * Opens a transaction. An empty transaction is a heartbeat.
   *
   * @param position where the transaction ends
   * @param micros the time of that position, since 1970
   * @param transaction the source's id for the transaction; 0 if it has none
   */
  record Begin(Position position, long micros, long transaction) implements Entry {}

  /** Closes a transaction. */
  record Commit() implements Entry {}

  /** In a transaction: a row change. */
  record Write(Change change) implements Entry {}

  /** In a transaction: these tables are emptied together. */
  record Truncate(List<Layout> tables) implements Entry {}

  /** In a transaction, the effect of one DDL command. Between transactions, the current catalog. */
  record Describe(List<Description> descriptions) implements Entry {}

  /** In a transaction: a table that was just described is new and empty, and needs no snapshot. */
  record Create(String table) implements Entry {}

  /** Between transactions, in place of a snapshot: the target's rows count as the table's. */
  record Keep(Table table, boolean create) implements Entry {}

  /** The table's changes stop here, and a snapshot of it that has begun is void. */
  record Stale(String table) implements Entry {}

  /**
   * A streaming table was just described as it is now, later than any earlier run saw it, and all
   * its changes in this run fit that. So a snapshot that an earlier run began is not needed.
   */
  record SchemaConfirmed(String table) implements Entry {}

  /**
   * A selected table cannot be mirrored: its changes stop here, and a snapshot that has begun is
   * void. This holds until the run ends, takes a snapshot of the table or drops it.
   *
   * @param name as the source has it, for a table that was never described
   * @param cause whole sentences that name the table and the remedy
   */
  record Broken(String table, String name, String cause) implements Entry {}

  /** Begins a table's snapshot, with the table as it was at the position of its rows. */
  record SnapshotBegin(Table table, Position position) implements Entry {}

  /** Rows of a snapshot: whole lines of COPY text, each with its line end. */
  record SnapshotRows(Layout layout, String text) implements Entry {}

  /** A change that the source buffered while it read the snapshot. It follows all the rows. */
  record BackfillWrite(Change change, Begin transaction) implements Entry {}

  /** A description that was buffered with the changes; those after it have the new shape. */
  record BackfillReshape(Table table) implements Entry {}

  /** With their backfill, the snapshots of these tables equal the source at this position. */
  record SnapshotEnd(List<Table> tables, Position position) implements Entry {}
}
