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
   * @param noted what the ledger said when the offset was made
   * @throws PositionLostException if history is missing, or is not the one that was read
   */
  public Position resumePoint(
      ServerLineage lineage,
      Optional<ReplicationSlot.State> state,
      Optional<SlotCheckpoint> ledger,
      Position noted) {
    Position position = offset.position();
    Optional<SlotCheckpoint> ours = ledger.filter(entry -> entry.epoch().equals(offset.epoch()));
    if (lineage.name().equals(offset.lineage())) {
      if (position.isAfter(lineage.end())
          || ours.filter(entry -> noted.isAfter(entry.acknowledged())).isPresent()) {
        throw lost("the source was restored to a state before " + position);
      }
    } else {
      Position fork = lineage.ancestors().get(offset.lineage());
      if (fork == null) {
        throw lost("the source is the server " + lineage.name() + ", and was " + offset.lineage());
      }
      if (position.isAfter(fork)) {
        throw lost("the source was restored or promoted at " + fork + ", before " + position);
      }
    }
    if (state.isEmpty()) {
      throw lost("the replication slot " + slot + " was dropped");
    }
    if (!state.get().usable()) {
      throw lost(
          "the server invalidated the replication slot "
              + slot
              + ", as it does beyond max_slot_wal_keep_size");
    }
    Position confirmed = state.get().confirmed();
    // An abandoned task can store an old offset late. The ledger then vouches for the slot.
    Position accounted =
        ours.map(entry -> Position.max(position, entry.acknowledged())).orElse(position);
    if (confirmed.isAfter(accounted) || ledger.isPresent() != ours.isPresent()) {
      throw lost(
          "the replication slot "
              + slot
              + " was recreated or advanced by something else, and stands at "
              + confirmed
              + " where the offset is "
              + position);
    }
    return Position.max(position, confirmed);
  }

  private static PositionLostException lost(String cause) {
    return new PositionLostException(cause);
  }
}
