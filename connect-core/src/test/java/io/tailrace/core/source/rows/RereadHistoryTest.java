package io.tailrace.core.source.rows;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.state.ResumableSnapshot;
import java.util.List;
import org.junit.jupiter.api.Test;

class RereadHistoryTest {
  private final RereadHistory history = new RereadHistory();
  private final ResumableSnapshot snapshot =
      ResumableSnapshot.of(Table.plain("t", "public", "t", List.of(), List.of(), ""));

  @Test
  void forgottenKeysMayBeAheadButOnlyThoseThatWereNotFoundMayBeMissing() {
    history.add(snapshot, "gone", Position.counter(5), false);
    for (int key = 0; key < 100_000; key++) {
      history.add(snapshot, Integer.toString(key), Position.counter(9), true);
    }

    assertThat(history.isPresent(snapshot, "0")).isFalse();
    assertThat(history.mayBeMissing(snapshot, "gone", Position.counter(5))).isTrue();
    assertThat(history.mayBeMissing(snapshot, "0", Position.counter(6))).isFalse();
    assertThat(history.mayBeAhead(snapshot, "0", Position.counter(9))).isTrue();
    assertThat(history.mayBeAhead(snapshot, "0", Position.counter(10))).isFalse();
  }
}
