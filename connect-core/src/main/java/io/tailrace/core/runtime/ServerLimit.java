package io.tailrace.core.runtime;

/**
 * Something on a database's side that may pass by itself, or may stop the same work every time.
 *
 * @param remedy an imperative sentence without its full stop
 */
public record ServerLimit(String remedy, Patience patience) {
  /** How long to try, as a multiple of {@code fault.timeout.ms}. */
  public enum Patience {
    /** Each try uses up what the server's other sessions need too. */
    SHORT(0.25),
    USUAL(1),
    /** As a rule others have caused it, and will end it. */
    LONG(10);

    final double factor;

    Patience(double factor) {
      this.factor = factor;
    }
  }
}
