package io.tailrace.testing.cockroach.standin;

/** An error that the client receives as an ErrorResponse. */
final class SqlError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** CockroachDB's code for errors that have no better one. */
  static final String UNCATEGORIZED = "XXUUU";

  private final String state;

  SqlError(String state, String message) {
    super(message);
    this.state = state;
  }

  static SqlError unknown(String statement) {
    return new SqlError("42601", "the stand-in does not know this statement: " + statement);
  }

  String state() {
    return state;
  }
}
