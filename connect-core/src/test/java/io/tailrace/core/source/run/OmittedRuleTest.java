package io.tailrace.core.source.run;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.fail;

import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each rule is needed, and the simulation would notice its loss. */
class OmittedRuleTest {
  private static final int MOST_SCHEDULES = 20_000;

  @ParameterizedTest
  @EnumSource
  void someScheduleFailsWithout(Rule rule) {
    for (long seed = 0; seed < MOST_SCHEDULES; seed++) {
      Conditions conditions = favouring(rule, seed);
      conditions.omitted = rule;
      try {
        new Schedule(conditions).play();
      } catch (AssertionError | SQLException e) {
        System.out.printf("Without %s, seed %d fails: %s%n", rule, seed, e.getMessage());
        assertThatCode(new Schedule(favouring(rule, seed))::play)
            .as("seed %d with all rules", seed)
            .doesNotThrowAnyException();
        return;
      }
    }
    fail("No schedule needs " + rule);
  }

  private static Conditions favouring(Rule rule, long seed) {
    Conditions conditions = new Conditions(seed);
    conditions.windows = false;
    conditions.tables = 1;
    conditions.keylessOneIn = 0;
    conditions.ddlOneIn = 0;
    conditions.statements = 4;
    conditions.restartOneIn = 60;
    conditions.hazards.clear();
    switch (rule) {
      case HEAD_AFTER_THE_START, CHECK_CHUNK_NUMBERS -> conditions.hazards.add(Hazard.ZOMBIE);
      case NAME_AFTER_THE_ACKNOWLEDGEMENT, LOAD_ONLY_NAMED_CHUNKS -> conditions.partitions = 2;
      default -> {}
    }
    return conditions;
  }
}
