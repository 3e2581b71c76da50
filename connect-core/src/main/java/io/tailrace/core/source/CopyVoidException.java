package io.tailrace.core.source;

import org.apache.kafka.connect.errors.ConnectException;

/** A table's copy cannot go on, and starts afresh. The message names the cause. */
public final class CopyVoidException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public CopyVoidException(String cause) {
    super(cause);
  }
}
