package io.tailrace.core.model;

import org.apache.kafka.connect.errors.ConnectException;

/** The rows of one table cannot be mirrored. The message names the table, cause and remedy. */
public final class BrokenTableException extends ConnectException {
  private static final long serialVersionUID = 1L;

  public BrokenTableException(String cause) {
    super(cause);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
