package io.tailrace.sink.postgres.session;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Waits on the monitor of a queue between Connect's thread and a {@link SessionThread}. */
public final class TimedWait {
  private TimedWait() {}

  /**
   * Returns whether the condition holds. The caller holds the monitor. An interrupt ends the wait,
   * and stays set.
   */
  public static boolean until(Object monitor, BooleanSupplier condition, Duration limit) {
    long deadline = System.nanoTime() + limit.toNanos();
    try {
      while (!condition.getAsBoolean() && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(monitor, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return condition.getAsBoolean();
  }
}
