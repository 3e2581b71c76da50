package io.tailrace.source.postgres.slot;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.PositionLostException;
import java.util.Optional;

/**
 * Whether a server still has all that follows an offset. It must be asked: given a position that
 * the slot has passed, the server silently starts later.
 */
public record ContinuityCheck(String slot, SourceOffset offset) {

  /**
   * Where the stream resumes.
   *
   * @param noted what the checkpoint said when the offset was made
   * @throws PositionLostException if history is missing, or is not the one that was read
   */
  public Position resumePoint(
      ServerLineage lineage,
      Optional<ReplicationSlot.State> state,
      Optional<SlotCheckpoint> checkpoint,
      Position noted) {
    Position position = offset.position();
    Optional<SlotCheckpoint> ours =
        checkpoint.filter(entry -> entry.epoch().equals(offset.epoch()));
    if (lineage.name().equals(offset.lineage())) {
      if (position.isAfter(lineage.end())
          || ours.filter(entry -> noted.isAfter(entry.acknowledged())).isPresent()) {
        throw new PositionLostException("the source was restored to a state before " + position);
      }
    } else {
      Position fork = lineage.ancestors().get(offset.lineage());
      if (fork == null) {
        throw new PositionLostException(
            "the source is the server " + lineage.name() + ", and was " + offset.lineage());
      }
      if (position.isAfter(fork)) {
        throw new PositionLostException(
            "the source was restored or promoted at " + fork + ", before " + position);
      }
    }
    if (state.isEmpty()) {
      throw new PositionLostException("the replication slot " + slot + " was dropped");
    }
    if (!state.get().usable()) {
      throw new PositionLostException(
          "the server invalidated the replication slot %s, as it does beyond max_slot_wal_keep_size"
              .formatted(slot));
    }
    Position confirmed = state.get().confirmed();
    // An abandoned task can store an old offset late. The checkpoint then accounts for the slot.
    Position accounted =
        ours.map(entry -> Position.max(position, entry.acknowledged())).orElse(position);
    if (confirmed.isAfter(accounted) || checkpoint.isPresent() != ours.isPresent()) {
      throw new PositionLostException(
          "the replication slot %s was recreated or advanced by something else, and stands at %s where the offset is %s"
              .formatted(slot, confirmed, position));
    }
    return Position.max(position, confirmed);
  }
}
