package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.EnumMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Drives the real life cycle, frames and follower through seeded schedules. One schedule can be run
 * alone with {@code -Dseed=N}, and more of them with {@code -Dschedules=N}.
 */
class SimulationTest {
  @Test
  void everyScheduleEndsEqualOrStopsLoudlyAndAFreshCopyMendsEveryStop() {
    Long only = Long.getLong("seed");
    int schedules = only == null ? Integer.getInteger("schedules", 2000) : 1;
    Map<Situation, Integer> counts = new EnumMap<>(Situation.class);
    for (int i = 0; i < schedules; i++) {
      long seed = only == null ? i : only;
      Conditions conditions = conditions(seed);
      try {
        new Schedule(conditions).play();
      } catch (AssertionError | RuntimeException | SQLException e) {
        throw new AssertionError(
            "The schedule failed; repeat it with -Dseed=" + seed + ": " + e, e);
      }
      conditions.reached.forEach(situation -> counts.merge(situation, 1, Integer::sum));
    }
    System.out.println("Of " + schedules + " schedules, these many reached " + counts);
    if (only == null) {
      for (Situation situation : Situation.values()) {
        assertThat(counts.getOrDefault(situation, 0))
            .as("schedules that reach " + situation)
            .isGreaterThanOrEqualTo(schedules * situation.percent / 100);
      }
      assertThat(counts.get(Situation.STOP)).as("stops").isLessThan(schedules / 2);
    }
  }

  /** Every fourth is biased. */
  private static Conditions conditions(long seed) {
    Rule[] rules = Rule.values();
    return seed % 4 < 3
        ? new Conditions(seed)
        : Bias.towards(rules[(int) (seed / 4 % rules.length)], seed);
  }
}
