package io.tailrace.core.sink.api;

import io.tailrace.core.log.ChunkId;
import io.tailrace.core.model.Position;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How far a target has got with a table's latest snapshot. It is stored as JSON.
 *
 * @param id null for an exact snapshot, which no later run can resume
 * @param position the queue has the table's changes up to here, and has followed the run since
 * @param chunks for each attempt, the number of its last chunk
 */
public record SnapshotState(
    @Nullable String id, Stage stage, Position position, Map<String, Long> chunks) {

  /** In order. */
  public enum Stage {
    /** It takes chunks. */
    READING,
    /** It has all chunks, and some rows may be ahead of the stream. */
    SETTLED,
    /** Its rows and its queue equal the source. This stays once the table is live. */
    ENDED
  }

  public SnapshotState in(Stage next) {
    return new SnapshotState(id, next, position, Map.of());
  }

  public SnapshotState at(Position reached) {
    return new SnapshotState(id, stage, reached, chunks);
  }

  public SnapshotState with(ChunkId chunk) {
    Map<String, Long> more = new TreeMap<>(chunks);
    more.put(chunk.attempt(), chunk.number());
    return new SnapshotState(id, stage, position, more);
  }

  /** Whether it lacks no row that a run which goes on after this chunk leaves out. */
  public boolean covers(ChunkId chunk) {
    return chunk.snapshot().equals(id)
        && (stage != Stage.READING || chunks.getOrDefault(chunk.attempt(), 0L) >= chunk.number());
  }
}
