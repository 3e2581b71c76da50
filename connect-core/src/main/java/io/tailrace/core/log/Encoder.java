package io.tailrace.core.log;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.connect.source.SourceRecord;

/** Turns the entries of one run into Connect records: one implementation per output format. */
public interface Encoder {

  void write(Entry entry);

  /** The selected tables as they are now, which may be ahead of the stream. It comes first. */
  default void declareTables(List<Table> tables) {}

  /**
   * What must be written at once of a change or a truncate of a table whose snapshot is pending.
   * Nothing, in a format in which a snapshot replaces the table.
   */
  default Optional<Entry> duringSnapshot(Entry entry, Position at) {
    return Optional.empty();
  }

  /**
   * What was written so far is whole, and this offset follows it. A record may carry it only if no
   * earlier entry waits for a later record. The first call precedes {@link Entry.Start}.
   */
  void checkpoint(SourceOffset offset);

  /** How many characters of backfill may precede the next transaction of the other tables. */
  default int sliceLength() {
    return FrameCutter.MOST_BYTES;
  }

  /** Takes back what was written since the last checkpoint, as far as the format can. */
  void abort();

  /** Sends what is whole, and the last checkpoint with it. */
  void flush();

  /** Where the records go. It blocks while Kafka is slow. */
  @FunctionalInterface
  interface Output {
    /** Sends a record that holds roughly this many bytes of memory. */
    void send(SourceRecord record, int weight);
  }
}
