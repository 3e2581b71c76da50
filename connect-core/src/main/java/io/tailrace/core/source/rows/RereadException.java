package io.tailrace.core.source.rows;

import java.sql.SQLException;

/** Carries the failure of a reread through a source, whose calls of the feed cannot throw it. */
public final class RereadException extends RuntimeException {
  private final SQLException failure;

  RereadException(SQLException failure) {
    super(failure);
    this.failure = failure;
  }

  public SQLException failure() {
    return failure;
  }
}
