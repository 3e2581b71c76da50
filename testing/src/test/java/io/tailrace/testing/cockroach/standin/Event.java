package io.tailrace.testing.cockroach.standin;

import java.math.BigDecimal;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Something in a database's history that a feed has to pass. */
sealed interface Event {
  BigDecimal time();

  Table table();

  /** A row's last write in a transaction. {@code key} is any row that has the key's values. */
  record Write(
      BigDecimal time,
      Table table,
      Shape shape,
      Map<Integer, String> key,
      @Nullable Map<Integer, String> before,
      @Nullable Map<Integer, String> after)
      implements Event {}

  /** A point that no feed on the table gets past. */
  record Failure(BigDecimal time, Table table, String message) implements Event {}
}
