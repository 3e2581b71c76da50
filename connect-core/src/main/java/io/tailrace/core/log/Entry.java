package io.tailrace.core.log;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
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

  /** Whether it leaves the definitions and the phases of all tables as they are. */
  @JsonIgnore
  default boolean isRowWork() {
    return this instanceof Write
        || this instanceof Begin
        || this instanceof Commit
        || this instanceof SnapshotRows
        || this instanceof SnapshotChunk
        || this instanceof SnapshotSettled
        || this instanceof IncompleteWrite
        || this instanceof Reread
        || this instanceof BackfillWrite
        || this instanceof SnapshotWait;
  }

  /** Whether it names a chunk that lies beside the log. */
  default boolean namesChunk() {
    return this instanceof SnapshotChunk chunk && chunk.location() != null;
  }

  /**
   * A run's first entry.
   *
   * @param epoch changes when the source starts over; positions compare only within one
   * @param ancestors the lineages that this one grew from, each with the last position they share
   * @param finished the streaming tables: all their changes after {@code resume} will follow
   * @param writer absent in logs of release 0.1.0
   * @param resumed the last chunk of each snapshot that goes on, by table. All changes of these
   *     tables after {@code resume} will follow too
   */
  record Start(
      String epoch,
      String lineage,
      Map<String, Position> ancestors,
      Position resume,
      List<String> finished,
      @Nullable WriterIdentity writer,
      @JsonSetter(nulls = Nulls.AS_EMPTY) @JsonInclude(JsonInclude.Include.NON_EMPTY)
          Map<String, ChunkId> resumed)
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

  /**
   * Begins a table's snapshot, with the table as it was at a position.
   *
   * @param id names a <em>resumable</em> snapshot: its chunks are read at different times after the
   *     position, and the table's changes follow as for a streaming table. Null for an
   *     <em>exact</em> one, whose rows are as of the position, and whose changes are backfill
   */
  record SnapshotBegin(
      Table table,
      Position position,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String id)
      implements Entry {}

  /** Rows of a snapshot: whole lines of COPY text, each with its line end. */
  record SnapshotRows(Layout layout, String text) implements Entry {}

  /**
   * Between transactions: Kafka has all rows of a chunk.
   *
   * @param fraction how much of the table has been read with it, from 0 to 1; null if unknown
   * @param location null if its rows precede this entry in the log
   */
  record SnapshotChunk(
      String table,
      ChunkId id,
      long rows,
      @Nullable Double fraction,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable ChunkLocation location)
      implements Entry {}

  /**
   * The stream has passed all that the chunks of a resumable snapshot can hold. The changes that
   * follow rely on that, so no later chunk of it counts.
   */
  record SnapshotSettled(String table) implements Entry {}

  /**
   * In a transaction: an update with unsent values, whose row a resumable snapshot may lack or have
   * from a later time. A {@link Reread} takes its place there, unless the row has gone by now. For
   * a target that has ended the snapshot it is a {@link Write}.
   */
  record IncompleteWrite(Change change) implements Entry {}

  /** A whole row of a resumable snapshot, as it was at some time after the stream's position. */
  record Reread(Layout layout, Row row) implements Entry {}

  /**
   * A change for an exact snapshot. It may precede {@link SnapshotBegin}, and counts if its
   * transaction lies after that one's position.
   */
  record BackfillWrite(Change change, Begin transaction) implements Entry {}

  /** A description of a table whose snapshot has begun; the changes after it have that shape. */
  record BackfillReshape(Table table) implements Entry {}

  /** With their changes so far, the snapshots of these tables equal the source at this position. */
  record SnapshotEnd(List<Table> tables, Position position) implements Entry {}

  /**
   * Between transactions: what holds snapshots up on the source. It replaces the last of its kind.
   *
   * @param tables their names by id; empty if nothing waits any more
   * @param cause completes "Waiting for ..."
   */
  record SnapshotWait(Map<String, String> tables, String cause) implements Entry {}
}
