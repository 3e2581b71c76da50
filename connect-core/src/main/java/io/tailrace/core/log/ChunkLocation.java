package io.tailrace.core.log;

/**
 * Where a chunk lies beside the log, as frames of {@link Entry.SnapshotRows}. Other frames, and
 * repeats of its own, may lie between them.
 *
 * @param run unique to the chunk. Its frames have it, count up from 0, and only the last is whole
 * @param first the Kafka offset of its first frame
 * @param last that of its last
 */
public record ChunkLocation(String run, int partition, long first, long last) {}
