package io.tailrace.testing.mssql.standin;

/** An error that the client receives under SQL Server's number for it. */
final class SqlError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int number;

  SqlError(int number, String message) {
    super(message);
    this.number = number;
  }

  static SqlError unknown(String what) {
    return new SqlError(102, "The stand-in does not know " + what);
  }

  int number() {
    return number;
  }

  /** 1105 is a full filegroup, 9001 a log that is not available, and 824 a damaged page. */
  int severity() {
    return switch (number) {
      case 1105 -> 17;
      case 9001 -> 21;
      case 824 -> 24;
      default -> 16;
    };
  }

  /** Whether the server rolls the open transaction back on this error. */
  boolean endsTransaction() {
    return number == 1205 || (number >= 3950 && number <= 3966);
  }
}
