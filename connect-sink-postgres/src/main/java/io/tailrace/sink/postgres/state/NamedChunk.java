package io.tailrace.sink.postgres.state;

import io.tailrace.core.log.ChunkLocation;
import io.tailrace.sink.postgres.table.TargetTable;
import org.jspecify.annotations.Nullable;

/**
 * A chunk that lies beside a log, and that the log has named.
 *
 * @param snapshot its id. The staging table keeps its shape through all chunks of one
 * @param staging null if only the log's session can load it
 */
public record NamedChunk(
    String log,
    String table,
    String snapshot,
    long rows,
    ChunkLocation location,
    @Nullable TargetTable staging) {

  /** The advisory lock that the transactions which load a table's chunks share. */
  static long tableLock(String log, String table) {
    return WriterFence.lockFor("chunks " + log + ' ' + table);
  }

  /** The one that the log's transaction holds once it waits for chunks. */
  static long waitLock(String log) {
    return WriterFence.lockFor("waits " + log);
  }
}
