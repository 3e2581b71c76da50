package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tailrace.core.log.Frame;
import io.tailrace.core.log.FrameCutter;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.sink.LogFollower;
import io.tailrace.core.sink.SkipPlan;
import io.tailrace.core.sink.api.Progress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RowLimitTest {
  @Test
  void aRowBeyondLatin1CountsDouble() {
    Layout table = new Layout("1", "public", "letter", List.of(), List.of(), false);
    String half = "é".repeat((int) (RowLimit.BYTES / 2));

    assertThatCode(() -> RowLimit.check(table, half + 'é')).doesNotThrowAnyException();
    assertThatThrownBy(() -> RowLimit.check(table, half + '€'))
        .hasMessageContainingAll("A row of public.letter", "-Xmx");
  }

  /** The source's worker may have the larger heap. */
  @Test
  void aSinkStopsCollectingARowAtItsOwnLimit() {
    Conditions calm = new Conditions(1);
    calm.calm = true;
    LogFollower follower =
        new LogFollower(
            "shop",
            new SimulatedTarget(new SimulatedDatabase(calm), new SimulatedTopic(1), calm),
            Progress.NONE,
            Map.of(),
            new SkipPlan());
    String part = "x".repeat(FrameCutter.MOST_BYTES);
    long beyond = RowLimit.BYTES / part.length() + 1;

    assertThatThrownBy(
            () -> {
              for (long number = 0; number <= beyond; number++) {
                follower.accept(
                    number, new Frame("run", number, Frame.End.MORE, part).toStruct(), true);
              }
            })
        .hasMessageContainingAll("at offset " + beyond + " of topic shop", "-Xmx");
  }
}
