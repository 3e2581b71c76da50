package io.tailrace.core.source;

import org.apache.kafka.connect.errors.ConnectException;

/** The source no longer has the history that follows the offset. The message names the cause. */
public final class PositionLostException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public PositionLostException(String cause) {
    super(cause);
  }
}
