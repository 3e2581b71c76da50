package io.tailrace.core.source;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.source.api.SourceConfig;
import java.util.Map;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Which changes to a source's offset, made through Connect's REST API, can lose nothing. */
final class OffsetEditCheck {
  private OffsetEditCheck() {}

  /** Allows a reset, an offset that a task once wrote, and any under which no table streams. */
  static void check(
      String topicPrefix, @Nullable Map<String, ?> partition, @Nullable Map<String, ?> offset) {
    if (offset == null) {
      return;
    }
    if (!SourceOffset.partition(topicPrefix).equals(partition)) {
      throw new ConnectException(
          "This connector has only the partition " + SourceOffset.partition(topicPrefix) + ".");
    }
    SourceOffset edited = SourceOffset.fromMap(offset);
    if (!edited.streaming().isEmpty() && !edited.seal().equals(offset.get(SourceOffset.SEAL))) {
      throw new ConnectException(
          "The position %s is not one that this source reached, and changes before it could be skipped. Give an offset exactly as it was read, or reset the offsets to copy everything afresh."
              .formatted(edited.position()));
    }
  }

  /** After a reset the source starts as a new one does, which only a snapshot makes safe. */
  static void checkReset(SourceConfig config) {
    if (config.snapshotMode() != SourceConfig.SnapshotMode.INITIAL) {
      throw new ConnectException(
          "With this snapshot.mode the source would start over without a copy, and the target"
              + " could miss changes. Set snapshot.mode=initial first.");
    }
  }
}
