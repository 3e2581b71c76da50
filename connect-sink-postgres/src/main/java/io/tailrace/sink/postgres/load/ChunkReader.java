package io.tailrace.sink.postgres.load;

import io.tailrace.core.log.ChunkLocation;
import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.Frame;
import io.tailrace.core.model.RowLimit;
import io.tailrace.sink.postgres.session.FrameQueue;
import io.tailrace.sink.postgres.state.NamedChunk;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Picks one chunk's rows out of its partition. All other records there count for nothing. */
final class ChunkReader {
  /** Short, since a loader is idle meanwhile. Nothing is lost by giving up here. */
  private static final Duration FIRST_WAIT = Duration.ofSeconds(2);

  private static final Duration LATER_WAIT = Duration.ofSeconds(30);

  private final NamedChunk chunk;
  private final ChunkPartition partition;
  private final EntryReader reader = new EntryReader();
  private long sequence;
  private boolean whole;
  private String finding = "they expired before they were read, or the topic was compacted";

  /** Kafka has not delivered the chunk. */
  static final class UnreadException extends Exception {
    /** It has delivered what shows that the chunk is not there. */
    final boolean missing;

    private UnreadException(String message, boolean missing) {
      super(message);
      this.missing = missing;
    }
  }

  ChunkReader(NamedChunk chunk, ChunkPartition partition) {
    this.chunk = chunk;
    this.partition = partition;
  }

  /** The next rows, of at least this many characters unless they are the last. Then none. */
  List<Entry.SnapshotRows> next(int characters) throws UnreadException, InterruptedException {
    List<Entry.SnapshotRows> rows = new ArrayList<>();
    for (long size = 0; size < characters && !whole; ) {
      Frame frame = nextFrame();
      whole = frame.end() == Frame.End.WHOLE;
      if (!whole && reader.unfinishedLength() > RowLimit.BYTES) {
        throw RowLimit.exceeded("A row at " + place());
      }
      try {
        reader.add(frame.body());
        for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
          if (!(entry instanceof Entry.SnapshotRows it)
              || !it.layout().table().equals(chunk.table())) {
            throw missing("they hold something else");
          }
          rows.add(it);
          size += it.text().length();
        }
      } catch (IllegalArgumentException e) {
        throw missing("they cannot be read, as " + e.getMessage());
      }
    }
    return rows;
  }

  /** Checks all that was read against the chunk's name. */
  void requireRows(long rows) throws UnreadException {
    if (rows != chunk.rows() || !reader.isAtBoundary()) {
      throw missing("they hold " + rows + " rows in place of " + chunk.rows());
    }
  }

  private Frame nextFrame() throws UnreadException, InterruptedException {
    ChunkLocation location = chunk.location();
    while (partition.position() <= location.last()) {
      long expected = partition.position();
      FrameQueue.QueuedFrame record = partition.poll(sequence == 0 ? FIRST_WAIT : LATER_WAIT);
      if (record == null) {
        throw new UnreadException(
            "Kafka to deliver %s. If they have expired, run `tailrace resync` for the table"
                .formatted(place()),
            false);
      } else if (record.offset() < expected) {
        throw missing("the partition ends before them");
      } else if (record.offset() < location.first()) {
        continue;
      }
      try {
        Frame frame = Frame.from(record.value());
        // Only an unbroken sequence gets to the last frame, whatever is repeated in between.
        if (frame.run().equals(location.run()) && frame.sequence() == sequence) {
          sequence++;
          return frame;
        }
      } catch (IllegalArgumentException e) {
        finding = "the record at offset " + record.offset() + " cannot be read: " + e.getMessage();
      }
    }
    throw missing(finding);
  }

  private UnreadException missing(String cause) {
    return new UnreadException(place() + ": " + cause, true);
  }

  private String place() {
    ChunkLocation location = chunk.location();
    return "offsets %d to %d of partition %d of topic %s"
        .formatted(location.first(), location.last(), location.partition(), chunk.log());
  }
}
