package io.tailrace.core.runtime;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Transient failures in a row: how long to wait before the next try, and when work has run into a
 * {@link ServerLimit} so often, without progress, that it always will.
 */
public final class FailureStreak {
  private static final int FEWEST_TRIES = 4;
  private static final Duration FIRST_WAIT = Duration.ofMillis(100);
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

  /** More than any backoff. Failures with hours of quiet between them do not add up to hours. */
  private static final Duration LONGEST_GAP = Duration.ofSeconds(15);

  private final Duration faultTimeout;
  private final InstantSource clock;

  private @Nullable ServerLimit limit;
  private Instant last = Instant.MIN;
  private Duration lasted = Duration.ZERO;
  private int tries;
  private Duration nextWait = FIRST_WAIT;

  public FailureStreak(Duration faultTimeout, InstantSource clock) {
    this.faultTimeout = faultTimeout;
    this.clock = clock;
  }

  /** Counts a failure, and returns whether to give up. */
  public boolean isHopelessAfter(ServerLimit met) {
    Instant now = clock.instant();
    if (limit == null || met.patience().compareTo(limit.patience()) < 0) {
      // An outage that came first says nothing about a limit that is given up on sooner.
      tries = 0;
      lasted = Duration.ZERO;
      limit = met;
    } else {
      lasted = lasted.plus(Collections.min(List.of(Duration.between(last, now), LONGEST_GAP)));
    }
    last = now;
    return ++tries >= FEWEST_TRIES
        && lasted.toMillis() >= faultTimeout.toMillis() * met.patience().factor;
  }

  /** The backoff, which doubles up to a limit. */
  public Duration nextWait() {
    Duration wait = nextWait;
    nextWait = Collections.min(List.of(wait.multipliedBy(2), LONGEST_WAIT));
    return wait;
  }

  /** Part of the work has succeeded, so the failures so far were no limit that stays. */
  public void progressed() {
    limit = null;
  }

  /** The work has succeeded. */
  public void reset() {
    limit = null;
    nextWait = FIRST_WAIT;
  }
}
