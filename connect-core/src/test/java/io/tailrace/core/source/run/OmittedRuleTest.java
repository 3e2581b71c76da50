package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.fail;

import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each rule is needed, and the simulation would notice its loss. */
class OmittedRuleTest {
  private static final int MOST_SCHEDULES = 5000;

  @ParameterizedTest
  @EnumSource
  void someScheduleFailsWithout(Rule rule) {
    for (long seed = 0; seed < MOST_SCHEDULES; seed++) {
      Conditions conditions = Bias.towards(rule, seed);
      conditions.omitted = rule;
      try {
        new Schedule(conditions).play();
      } catch (AssertionError | SQLException e) {
        System.out.printf("Without %s, seed %d fails: %s%n", rule, seed, e.getMessage());
        assertThatCode(new Schedule(Bias.towards(rule, seed))::play)
            .as("seed %d with all rules", seed)
            .doesNotThrowAnyException();
        return;
      }
    }
    fail("No schedule needs " + rule);
  }
}
