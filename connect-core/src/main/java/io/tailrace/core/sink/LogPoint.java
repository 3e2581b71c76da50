package io.tailrace.core.sink;

/**
 * An entry's place in the log, which is the same however often that is read.
 *
 * @param offset the Kafka offset of its frame
 * @param entry counts the entries that end in that frame, from 1
 */
public record LogPoint(long offset, int entry) {
  boolean isAfter(LogPoint other) {
    return offset > other.offset || (offset == other.offset && entry > other.entry);
  }
}
