package io.tailrace.cli.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ChunkRetentionTest {
  private final ChunkRetention retention = new ChunkRetention();

  @Test
  void aChunkStaysUntilItHasBeenNamedAndLoadedForARound() {
    for (int round = 0; round < 9; round++) {
      assertThat(retention.next(Map.of(0, 10L), Map.of(0, 10L, 1, 50L, 2, 60L)))
          .as("the source stands still, and may yet name any")
          .isEmpty();
    }
    for (long log = 11; log <= 13; log++) {
      assertThat(retention.next(Map.of(0, log, 1, 20L), Map.of(0, log, 1, 90L, 2, 90L))).isEmpty();
    }
    Map<Integer, Long> ends = Map.of(0, 13L, 1, 90L, 2, 90L);
    assertThat(retention.next(Map.of(0, 13L), ends)).isEqualTo(Map.of(1, 20L, 2, 60L));
    assertThat(retention.next(Map.of(0, 13L, 2, 55L), ends)).isEqualTo(Map.of(1, 50L, 2, 55L));
    assertThat(retention.next(Map.of(0, 11L), ends)).as("the target has lost commits").isEmpty();
  }

  @Test
  void atRestOnlyATargetThatHasTheWholeLogKnowsWhatItNeeds() {
    Map<Integer, Long> ends = Map.of(0, 10L, 1, 50L, 2, 60L);
    assertThat(ChunkRetention.atRest(Map.of(0, 9L), ends)).isEmpty();
    assertThat(ChunkRetention.atRest(Map.of(0, 10L, 1, 20L), ends))
        .isEqualTo(Map.of(1, 20L, 2, 60L));
  }
}
