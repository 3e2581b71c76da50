package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/**
 * Drives the real life cycle, frames and follower through seeded schedules. One schedule can be run
 * alone with {@code -Dseed=N}, and more of them with {@code -Dschedules=N}.
 */
class SimulationTest {
  @Test
  void everyScheduleEndsEqualOrStopsLoudlyAndAFreshCopyMendsEveryStop() {
    Long only = Long.getLong("seed");
    int schedules = only == null ? Integer.getInteger("schedules", 3000) : 1;
    int stops = 0;
    int deferring = 0;
    for (int i = 0; i < schedules; i++) {
      long seed = only == null ? i : only;
      try {
        Schedule schedule = new Schedule(seed);
        stops += endsInAStop(schedule) ? 1 : 0;
        deferring += schedule.target.deferredChanges > 0 ? 1 : 0;
      } catch (AssertionError | RuntimeException | SQLException e) {
        throw new AssertionError(
            "The schedule failed; repeat it with -Dseed=" + seed + ": " + e, e);
      }
    }
    System.out.println(stops + " of " + schedules + " schedules stopped loudly and were mended");
    if (only == null) {
      assertThat(stops).as("schedules that reach a stop").isBetween(1, schedules / 2);
      assertThat(deferring)
          .as("schedules that change a table during its deferred end")
          .isGreaterThan(schedules / 10);
    }
  }

  private static boolean endsInAStop(Schedule schedule) throws SQLException {
    schedule.run(500);
    schedule.settle();
    Optional<String> stop = schedule.stop();
    if (stop.isPresent()) {
      if (!schedule.stoppedForWithdrawnResyncs()) {
        assertThat(schedule.fired).as("the hazards behind: " + stop.get()).isNotEmpty();
      }
      schedule.mendAll();
      assertThat(schedule.stop()).isEmpty();
    }
    schedule.assertEqual();
    return stop.isPresent();
  }
}
