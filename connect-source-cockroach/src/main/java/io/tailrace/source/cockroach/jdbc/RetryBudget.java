package io.tailrace.source.cockroach.jdbc;

import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/**
 * Decides what is tried again. A node that restarts causes errors with no SQLSTATE of their own, as
 * do real faults, so those are retried a limited number of times in a row. So is a name from a
 * catalog that trails the tables: each retry reads it again.
 */
public final class RetryBudget {
  static final int UNKNOWN_IN_A_ROW = 12;

  /** Longer than any backoff. */
  static final Duration CALM = Duration.ofMinutes(5);

  private final InstantSource clock;
  private Instant lastUnknown = Instant.EPOCH;
  private int unknown;

  public RetryBudget(InstantSource clock) {
    this.clock = clock;
  }

  public synchronized boolean allows(SQLException error) {
    ErrorKind kind = ErrorKind.of(error);
    if (kind != ErrorKind.UNKNOWN && kind != ErrorKind.NAME_OUTDATED) {
      return kind == ErrorKind.TRANSIENT;
    }
    Instant now = clock.instant();
    unknown = now.isAfter(lastUnknown.plus(CALM)) ? 1 : unknown + 1;
    lastUnknown = now;
    return unknown <= UNKNOWN_IN_A_ROW;
  }
}
