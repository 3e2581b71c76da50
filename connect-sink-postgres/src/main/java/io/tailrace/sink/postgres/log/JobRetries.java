package io.tailrace.sink.postgres.log;

import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Decides, for one step of one end, whether its failed jobs are tried again on other sessions, or
 * left to the log's, which knows what to do about an error but holds the other tables up.
 */
final class JobRetries {
  private static final int FEWEST_TRIES = 3;
  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
  private static final int MOST_DOUBLINGS = 7;

  /** A slow pace for a step. Trying is worth about as long as the step would hold others up. */
  private static final long BYTES_PER_MILLI = 10_000;

  private final long giveUpAt;
  private int failures;
  private long nextTry;
  private boolean givenUp;

  /** To be made at the first failure, for tables of this size. */
  JobRetries(long bytes, Duration faultTimeout) {
    nextTry = System.nanoTime();
    Duration worth = Duration.ofMillis(bytes / BYTES_PER_MILLI);
    giveUpAt = nextTry + Collections.min(List.of(worth, faultTimeout)).toNanos();
  }

  void failed(List<SQLException> errors) {
    long now = System.nanoTime();
    failures++;
    givenUp =
        errors.stream().noneMatch(SqlStates::isTransient)
            || (failures >= FEWEST_TRIES && now - giveUpAt >= 0);
    nextTry = now + (FIRST_PAUSE.toNanos() << Math.min(failures - 1, MOST_DOUBLINGS));
  }

  boolean isPausing() {
    return !givenUp && System.nanoTime() - nextTry < 0;
  }

  boolean hasGivenUp() {
    return givenUp;
  }
}
