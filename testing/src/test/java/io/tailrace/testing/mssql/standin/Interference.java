package io.tailrace.testing.mssql.standin;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * What a test does to the statements of every login but the owner's. It runs on the thread of the
 * connection, which waits for it.
 */
public interface Interference {
  /** Lets everything pass. */
  Interference NONE = (sql, rowsSent) -> {};

  /** Called before a statement runs, with 0, and after each row that it returns. */
  void at(String sql, long rowsSent);

  /** When thrown by {@link #at}, fails the statement with this error number. */
  static RuntimeException error(int number) {
    return new SqlError(number, "Error " + number + " was injected.");
  }

  /** When thrown by {@link #at}, drops the connection without a word. */
  static RuntimeException disconnect() {
    return new UncheckedIOException(new IOException("A disconnect was injected."));
  }

  /** Acts once, on the first statement that holds this text and has returned this many rows. */
  static Interference once(String fragment, long rows, Runnable action) {
    AtomicBoolean done = new AtomicBoolean();
    return (sql, rowsSent) -> {
      if (rowsSent == rows && sql.contains(fragment) && !done.getAndSet(true)) {
        action.run();
      }
    };
  }
}
