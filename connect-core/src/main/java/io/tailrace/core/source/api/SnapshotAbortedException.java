package io.tailrace.core.source.api;

import org.apache.kafka.connect.errors.ConnectException;

/** A table's snapshot cannot go on, and starts afresh. The message names the cause. */
public final class SnapshotAbortedException extends ConnectException {

  public SnapshotAbortedException(String cause) {
    super(cause);
  }
}
