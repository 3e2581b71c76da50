package io.tailrace.cli.control;

import java.time.Duration;

/** A moment on the clock that never goes back. */
public record Deadline(long nanoTime) {
  public static Deadline after(Duration duration) {
    return new Deadline(System.nanoTime() + duration.toNanos());
  }

  public boolean hasPassed() {
    return System.nanoTime() - nanoTime >= 0;
  }
}
