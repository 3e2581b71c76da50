package io.tailrace.source.mssql.row;

import io.tailrace.core.selection.Selection;
import io.tailrace.source.mssql.catalog.SqlServerTable;
import io.tailrace.source.mssql.jdbc.SqlServerErrors;
import java.sql.SQLException;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** One table's rows cannot be mirrored, for a cause that the catalog does not show. */
public final class UnreadableTableException extends ConnectException {

  private final boolean hidesRows;

  private UnreadableTableException(
      String message, @Nullable SQLException cause, boolean hidesRows) {
    super(message, cause);
    this.hidesRows = hidesRows;
  }

  static UnreadableTableException value(String causeAndRemedy) {
    return new UnreadableTableException(causeAndRemedy, null, false);
  }

  static UnreadableTableException refused(SqlServerTable table, SQLException error) {
    String remedy =
        SqlServerErrors.isDenied(error)
            ? "Run: GRANT SELECT, VIEW CHANGE TRACKING ON " + table.quoted() + " TO <user>"
            : "Correct the value, or add its column to " + Selection.EXCLUDE_COLUMNS + '.';
    return new UnreadableTableException(
        "Table %s cannot be read: %s %s".formatted(table.label(), error.getMessage(), remedy),
        error,
        false);
  }

  public static UnreadableTableException hiddenRow(SqlServerTable table, String key) {
    return new UnreadableTableException(
        ("Change Tracking lists a row of %s, key %s, that the login cannot see. Exempt the login"
                + " from the table's row-level security.")
            .formatted(table.label(), key),
        null,
        true);
  }

  /** Whether a snapshot would not fail on the cause, but silently lack rows. */
  public boolean hidesRows() {
    return hidesRows;
  }
}
