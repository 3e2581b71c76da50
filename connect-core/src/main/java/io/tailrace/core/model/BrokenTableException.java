package io.tailrace.core.model;

import org.apache.kafka.connect.errors.ConnectException;

/** The rows of one table cannot be mirrored. The message names the table, cause and remedy. */
public final class BrokenTableException extends ConnectException {
  public BrokenTableException(String cause) {
    super(cause);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
