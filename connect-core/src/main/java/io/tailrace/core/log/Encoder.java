package io.tailrace.core.log;

import io.tailrace.core.model.Table;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.source.SourceRecord;

/** Turns the entries of one run into Connect records: one implementation per output format. */
public interface Encoder {

  void write(Entry entry);

  /** The selected tables as they are now, which may be ahead of the stream. It comes first. */
  default void declareTables(List<Table> tables) {}

  /**
   * What must be written of a change or a truncate of a table whose snapshot has yet to begin.
   * Nothing, in a format in which a snapshot replaces the table.
   */
  default Optional<Entry> beforeSnapshot(Entry entry) {
    return Optional.empty();
  }

  /**
   * Whether readers apply a snapshot's rows and its table's changes in the order of writing. A row
   * must then have the table's latest shape, and must not follow a later change of it.
   */
  default boolean interleavesSnapshots() {
    return false;
  }

  /**
   * Sends the rows of a chunk at once, apart from the entries, if there is a place for that.
   *
   * @return where they lie, once Kafka has them all
   */
  default Optional<CompletableFuture<ChunkLocation>> sendBeside(List<Entry.SnapshotRows> rows) {
    return Optional.empty();
  }

  /** Between transactions: flushes, and completes when Kafka has all that was written. */
  default CompletableFuture<Boolean> deliver() {
    flush();
    return CompletableFuture.completedFuture(true);
  }

  /**
   * What was written so far is whole, and this offset follows it. A record may carry it only if no
   * earlier entry waits for a later record. The first call precedes {@link Entry.Start}.
   */
  void checkpoint(SourceOffset offset);

  /** Takes back what was written since the last checkpoint, as far as the format can. */
  void abort();

  /** Sends what is whole, and the last checkpoint with it. */
  void flush();

  /** The run has ended: frees what the encoder holds. */
  default void close() {}

  /** Where the records go. It blocks while Kafka is slow. */
  @FunctionalInterface
  interface Output {
    /** Sends a record that holds roughly this many bytes of memory. */
    void send(SourceRecord record, int weight);
  }
}
