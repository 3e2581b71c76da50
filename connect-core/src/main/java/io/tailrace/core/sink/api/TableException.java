package io.tailrace.core.sink.api;

import java.sql.SQLException;
import java.util.Collection;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A failure that concerns only some tables, and that would come again. The rest of the log can be
 * applied without them. It may carry more of its kind as suppressed exceptions.
 */
public final class TableException extends SQLException {
  private static final String NOT_IN_PREREQUISITE_STATE = "55000";

  private final Set<String> tables;
  private final boolean breaksTables;

  private TableException(
      Collection<String> tables, boolean breaks, String message, @Nullable SQLException cause) {
    super(
        message, breaks || cause == null ? NOT_IN_PREREQUISITE_STATE : cause.getSQLState(), cause);
    this.tables = Set.copyOf(tables);
    this.breaksTables = breaks;
  }

  /**
   * The tables cannot be mirrored as the source has them, so waiting would only hold up the others.
   *
   * @param message names the table, the cause and the remedy
   */
  public static TableException broken(
      Collection<String> tables, String message, @Nullable SQLException cause) {
    return new TableException(tables, true, message, cause);
  }

  /** The cause is on the target, so the task stops; fixing it and a restart lose nothing. */
  public static TableException stopped(Collection<String> tables, SQLException cause) {
    return new TableException(tables, false, String.valueOf(cause.getMessage()), cause);
  }

  /** Their ids at the source. */
  public Set<String> tables() {
    return tables;
  }

  public boolean breaksTables() {
    return breaksTables;
  }
}
