package io.tailrace.core.runtime;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** The waits between tries after transient failures: they double, up to a limit. */
public final class Backoff {
  private static final Duration FIRST = Duration.ofMillis(100);
  private static final Duration LONGEST = Duration.ofSeconds(10);

  private Duration next = FIRST;

  public Duration next() {
    Duration wait = next;
    next = Collections.min(List.of(next.multipliedBy(2), LONGEST));
    return wait;
  }

  public void reset() {
    next = FIRST;
  }
}
