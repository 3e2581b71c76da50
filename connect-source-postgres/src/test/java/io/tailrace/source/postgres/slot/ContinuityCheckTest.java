package io.tailrace.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.PositionLostException;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The offset stands at 50 on timeline 1, in the epoch "ours", and was made with the checkpoint at
 * 30.
 */
class ContinuityCheckTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "the slot trails the offset,          s:1,   , 90, 40, ours, 40, 50",
    "a late offset trails the slot,       s:1,   , 90, 70, ours, 70, 70",
    "there is no checkpoint,                  s:1,   , 90, 50,     ,   , 50",
    "a standby was promoted after it,     s:2, 60, 90, 40, ours, 40, 50"
  })
  void resumes(
      String when,
      String lineage,
      Long fork,
      long end,
      Long confirmed,
      String epoch,
      Long checkpoint,
      long expected) {
    assertThat(resume(lineage, fork, end, confirmed, epoch, checkpoint))
        .as(when)
        .isEqualTo(at(expected));
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "was dropped,                         s:1,   , 90,   , ours,  40",
    "recreated or advanced,               s:1,   , 90, 70, ours,  40",
    "recreated or advanced,               s:1,   , 90, 70,     ,    ",
    "recreated or advanced,               s:1,   , 90, 40, later, 40",
    "restored to a state before,          s:1,   , 45, 40, ours,  40",
    "restored to a state before,          s:1,   , 90, 20, ours,  20",
    "restored or promoted at,             s:2, 45, 90, 40, ours,  40",
    "is the server other:1,           other:1,   , 90, 40, ours,  40"
  })
  void isLost(
      String cause,
      String lineage,
      Long fork,
      long end,
      Long confirmed,
      String epoch,
      Long checkpoint) {
    assertThatThrownBy(() -> resume(lineage, fork, end, confirmed, epoch, checkpoint))
        .isInstanceOf(PositionLostException.class)
        .hasMessageContaining(cause);
  }

  private static Position resume(
      String lineage, Long fork, long end, Long confirmed, String epoch, Long checkpoint) {
    return new ContinuityCheck(
            "slot", new SourceOffset("ours", "s:1", at(50), Map.of(), Map.of(), false, Map.of()))
        .resumePoint(
            new ServerLineage(lineage, fork == null ? Map.of() : Map.of("s:1", at(fork)), at(end)),
            Optional.ofNullable(confirmed)
                .map(slot -> new ReplicationSlot.State(true, 0, true, at(slot), at(end), at(0))),
            Optional.ofNullable(epoch).map(name -> new SlotCheckpoint(name, at(checkpoint))),
            at(30));
  }

  private static Position at(long address) {
    return Position.address(address);
  }
}
