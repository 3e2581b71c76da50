package io.tailrace.core.source.api;

import org.apache.kafka.connect.errors.ConnectException;

/** A table's copy cannot go on, and starts afresh. The message names the cause. */
public final class SnapshotAbortedException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public SnapshotAbortedException(String cause) {
    super(cause);
  }
}
