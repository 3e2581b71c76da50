package io.tailrace.sink.postgres.table;

import java.sql.SQLException;
import java.util.List;

/** The constraints and indexes that came from the source, and so must not keep its rows out. */
@FunctionalInterface
public interface SourceRules {
  /** For tables that have none. */
  SourceRules NONE = (table, refusal, trial) -> false;

  /** Takes off the target those that refuse a change, and returns whether there were any. */
  boolean liftRefusing(TargetTable table, SQLException refusal, Trial trial) throws SQLException;

  /** Tries the refused change, and leaves no trace. */
  @FunctionalInterface
  interface Trial {
    boolean passesAfter(List<String> statements) throws SQLException;
  }
}
