package io.tailrace.sink.postgres.write;

import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import java.util.List;

/** A truncate that the target refuses. It has been undone, and the transaction can go on. */
public final class TruncateException extends SQLException {
  private final String reason;

  TruncateException(List<String> tables, SQLException cause) {
    super(
        "Cannot empty %s as the source did: %s. Remove the cause on the target, then restart the task; nothing is lost."
            .formatted(String.join(", ", tables), SqlStates.message(cause)),
        cause.getSQLState(),
        cause);
    this.reason = SqlStates.message(cause);
  }

  /** What the target said. */
  public String reason() {
    return reason;
  }
}
