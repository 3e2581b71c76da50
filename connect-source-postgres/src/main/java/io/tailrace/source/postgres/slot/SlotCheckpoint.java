package io.tailrace.source.postgres.slot;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import java.util.Map;
import java.util.Optional;

/**
 * What the source database remembers of a connector, apart from its slot.
 *
 * @param offset the flat form of the offset that was acknowledged; empty before the first
 */
public record SlotCheckpoint(String epoch, Position acknowledged, Map<String, Object> offset) {

  public SlotCheckpoint(String epoch, Position acknowledged) {
    this(epoch, acknowledged, Map.of());
  }

  public static SlotCheckpoint of(String epoch, SourceOffset stored) {
    return new SlotCheckpoint(epoch, stored.position(), stored.toMap());
  }

  /**
   * The offset to resume from in place of one that an abandoned task has held on to or stored late.
   * The stream cannot go back to that one, and its tables may have changed since.
   */
  public Optional<SourceOffset> successorOf(SourceOffset given) {
    return !offset.isEmpty()
            && epoch.equals(given.epoch())
            && acknowledged.isAfter(given.position())
        ? Optional.of(SourceOffset.fromMap(offset))
        : Optional.empty();
  }
}
