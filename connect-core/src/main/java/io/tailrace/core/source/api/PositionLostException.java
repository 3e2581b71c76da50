package io.tailrace.core.source.api;

import org.apache.kafka.connect.errors.ConnectException;

/** The source no longer has the history that follows the offset. The message names the cause. */
public final class PositionLostException extends ConnectException {
  private final boolean expired;

  /** The database may be another one, or an earlier state of it: the target may be newer. */
  public PositionLostException(String cause) {
    this(cause, false);
  }

  private PositionLostException(String cause, boolean expired) {
    super(cause);
    this.expired = expired;
  }

  /** The database is known to have gone on from the offset, and has only let go of its history. */
  public static PositionLostException expired(String cause) {
    return new PositionLostException(cause, true);
  }

  boolean isExpired() {
    return expired;
  }
}
