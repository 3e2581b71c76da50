package io.tailrace.cli.control;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for things that announce themselves in no other way. */
public final class Polling {
  private static final Duration INTERVAL = Duration.ofMillis(100);

  private Polling() {}

  /** Returns whether the condition came to hold in time. */
  public static boolean until(Duration timeout, BooleanSupplier condition) {
    long deadline = System.nanoTime() + timeout.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      pause(INTERVAL);
    }
    return true;
  }

  public static void pause(Duration duration) {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      throw CommandException.interrupted(e);
    }
  }
}
