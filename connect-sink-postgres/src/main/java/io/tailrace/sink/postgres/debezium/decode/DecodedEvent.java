package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.model.Change;
import java.util.List;

/** What one record asks of the target. */
public sealed interface DecodedEvent {
  DecodedEvent NONE = new None();

  record None() implements DecodedEvent {}

  /**
   * Changes to one row.
   *
   * @param ambiguous the columns whose null may stand for an unchanged value
   * @param startsSnapshot the row begins the snapshot of a table without a key, which replaces its
   *     rows
   */
  record Rows(
      EventMapping mapping,
      List<Change> changes,
      List<EventMapping.Column> ambiguous,
      boolean startsSnapshot)
      implements DecodedEvent {}

  record Truncate(EventMapping mapping) implements DecodedEvent {}

  /** {@code reason} names the cause and the remedy. */
  record Unreadable(String reason) implements DecodedEvent {}
}
