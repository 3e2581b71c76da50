package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.model.Change;
import io.tailrace.sink.postgres.schema.ownership.EventTableClaims.Claim;
import io.tailrace.sink.postgres.table.TargetTable;
import java.util.List;

/** What one record asks of the target. */
public sealed interface DecodedEvent {
  DecodedEvent NONE = new None();

  record None() implements DecodedEvent {}

  /**
   * Changes to one row.
   *
   * @param doubtful the columns whose null may stand for an unchanged value
   * @param startsCopy the row is the first of a copy that no key matches with the table's rows
   */
  record Rows(
      EventMapping mapping,
      List<Change> changes,
      List<EventMapping.Column> ambiguous,
      boolean startsSnapshot)
      implements DecodedEvent {}

  record Truncate(Claim claim, TargetTable table) implements DecodedEvent {}

  /** {@code reason} names the cause and the remedy. */
  record Unreadable(String reason) implements DecodedEvent {}
}
