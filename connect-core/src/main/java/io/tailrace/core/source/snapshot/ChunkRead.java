package io.tailrace.core.source.snapshot;

import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.rows.ChunkBuffer;
import io.tailrace.core.source.state.ChangedKeys;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One chunk on its way into the log: to be read, being read, or read and waiting its turn. */
final class ChunkRead {
  final Chunk chunk;

  /** Whether the chunk after it has been put in line. */
  boolean followed;

  int failures;

  /** Null while it is to be read. */
  Chunk.@Nullable Request request;

  Instant began = Instant.MIN;

  /** Null unless rows must not follow later changes. */
  @Nullable ChangedKeys changed;

  /** Null until it has been read. */
  @Nullable Outcome outcome;

  record Outcome(ChunkBuffer rows, Chunk.Result result) {}

  ChunkRead(Chunk chunk) {
    this.chunk = chunk;
  }

  boolean isRunning() {
    return request != null && outcome == null;
  }
}
