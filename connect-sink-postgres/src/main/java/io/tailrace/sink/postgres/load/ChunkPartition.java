package io.tailrace.sink.postgres.load;

import io.tailrace.sink.postgres.session.FrameQueue;
import io.tailrace.sink.postgres.state.NamedChunk;
import java.time.Duration;
import java.util.OptionalLong;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A partition other than 0 that is not known to hold Debezium's events. Connect's thread fills its
 * queue, and one loader at a time reads that. While no chunk is named, its records are dropped: a
 * name that comes later has them fetched again.
 */
final class ChunkPartition {
  /** Up to here, reading past records is cheaper than a seek, which waits for a fetch to end. */
  private static final int NEAR = 32;

  /** A chunk's frames come before its name, and are kept for that long. */
  private static final Duration NAME_WAIT = Duration.ofSeconds(3);

  private static final Duration CLOSE_CHECK = Duration.ofMillis(100);
  private static final long NOWHERE = -1;

  final TopicPartition id;
  final FrameQueue queue = new FrameQueue();

  /** It has had a frame or a name, or its topic is a log's. */
  volatile boolean carriesChunks;

  /** The target knows its topic by Debezium's events, or was asked and does not know it. */
  volatile boolean foreign;

  /** The offset of a record of neither kind, of which the target is to say what it is. */
  volatile @Nullable Long doubtful;

  /** A loader has it, or is about to. */
  volatile boolean taken;

  private volatile boolean named;
  private volatile boolean dropping;
  private volatile boolean closed;
  private volatile long usedAt = System.nanoTime();
  private volatile long finished = NOWHERE;

  // The loader's.
  private long position = NOWHERE;
  private @Nullable String missed;

  ChunkPartition(TopicPartition id) {
    this.id = id;
  }

  /** Whether a chunk is being loaded from it, or waits for a loader. */
  boolean isNamed() {
    return named;
  }

  boolean wantsRecords() {
    return carriesChunks ? dropping || queue.awaitRoom(Duration.ZERO) : doubtful == null;
  }

  /** The offset for the consumer group, given that of the next record to be delivered. */
  OptionalLong finishedOffset(long delivered) {
    long offset = dropping ? delivered : Math.min(finished, delivered);
    return carriesChunks && offset != NOWHERE ? OptionalLong.of(offset) : OptionalLong.empty();
  }

  /** While no loader has it: takes note of the chunk that is next. */
  void expect(NamedChunk chunk) {
    named = true;
    carriesChunks = true;
    dropping = false;
    // A producer that was told no offset gives -1, and a seek there would fail each new task.
    finished = Math.max(0, chunk.location().first());
    usedAt = System.nanoTime();
    // Fetching may begin while it waits for a loader.
    long ahead = finished - position;
    if (position == NOWHERE || ahead < 0 || ahead > NEAR) {
      position = finished;
      queue.rewind(position);
    }
  }

  /** While no loader has it: takes note that no chunk is named. */
  void expectNothing() {
    named = false;
    if (!dropping && System.nanoTime() - usedAt > NAME_WAIT.toNanos()) {
      forgetPosition();
      dropping = true;
    }
  }

  /** Whether a name may come at any moment. */
  boolean isInUse() {
    return !dropping;
  }

  /** The offset after the last record that was taken, or the one that was sought. */
  long position() {
    return position;
  }

  /** Null after this much silence, and once the task has lost the partition. */
  FrameQueue.@Nullable QueuedFrame poll(Duration limit) throws InterruptedException {
    for (long round = limit.dividedBy(CLOSE_CHECK); round > 0 && !closed; round--) {
      FrameQueue.QueuedFrame frame = queue.poll(CLOSE_CHECK);
      if (frame != null) {
        position = frame.offset() + 1;
        return frame;
      }
    }
    return null;
  }

  void loaded(NamedChunk chunk) {
    finished = chunk.location().last() + 1;
    usedAt = System.nanoTime();
  }

  /**
   * Returns whether the chunk's frames were missed before. The first time proves nothing, as
   * Connect may move a consumer by itself.
   */
  boolean miss(NamedChunk chunk) {
    forgetPosition();
    boolean again = chunk.location().run().equals(missed);
    missed = chunk.location().run();
    return again;
  }

  boolean isClosed() {
    return closed;
  }

  void close() {
    closed = true;
  }

  private void forgetPosition() {
    position = NOWHERE;
    queue.suspend();
  }
}
