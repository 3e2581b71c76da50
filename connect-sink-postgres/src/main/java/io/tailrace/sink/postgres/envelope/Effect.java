package io.tailrace.sink.postgres.envelope;

import io.tailrace.core.model.Change;
import io.tailrace.sink.postgres.schema.TargetTable;
import java.util.List;

/** What one record asks of the target. */
sealed interface Effect {
  Effect NONE = new None();

  record None() implements Effect {}

  record Rows(TargetTable table, List<Change> changes) implements Effect {}

  record Truncate(TargetTable table) implements Effect {}

  /** {@code reason} names the cause and the remedy. */
  record Unreadable(String reason) implements Effect {}
}
