package io.tailrace.source.cockroach.jdbc;

import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * The kinds of errors that call for different answers. Most share CockroachDB's catch-all SQLSTATE,
 * so their text has to tell them apart.
 */
public enum ErrorKind {
  HISTORY_GONE,
  TABLE_MISSING_AT_CURSOR,
  /** An import hides the table from the catalog for a while. */
  TABLE_IMPORTING,
  TABLE_RESTORING,
  /** A table was truncated, dropped or renamed, and no feed on it gets past that point. */
  TABLE_IMPASSABLE,
  /** A table or a column is not there under the name that the catalog gave. */
  NAME_OUTDATED,
  COLUMN_FAMILIES,
  RANGEFEEDS_OFF,
  FORBIDDEN,
  TRANSIENT,
  DETERMINISTIC,
  UNKNOWN;

  private static final List<Map.Entry<String, ErrorKind>> TEXTS =
      List.of(
          Map.entry("must be after replica GC threshold", HISTORY_GONE),
          Map.entry("is older than the GC threshold", HISTORY_GONE),
          Map.entry("failed to resolve targets", TABLE_MISSING_AT_CURSOR),
          Map.entry("do not cover requested time", TABLE_MISSING_AT_CURSOR),
          Map.entry("was truncated", TABLE_IMPASSABLE),
          Map.entry("was dropped", TABLE_IMPASSABLE),
          Map.entry("is being dropped", TABLE_IMPASSABLE),
          Map.entry("was renamed", TABLE_IMPASSABLE),
          Map.entry("column famil", COLUMN_FAMILIES),
          Map.entry("kv.rangefeed.enabled", RANGEFEEDS_OFF),
          Map.entry("cannot specify timestamp in the future", TRANSIENT),
          Map.entry("offline reason: \"importing", TABLE_IMPORTING),
          Map.entry("offline: importing", TABLE_IMPORTING),
          Map.entry("offline: restoring", TABLE_RESTORING),
          // A table that is being dropped can be called offline too.
          Map.entry("offline table", TABLE_IMPASSABLE));

  /** Whether a feed without some of its tables would be accepted. */
  public boolean refusesTable() {
    return this == FORBIDDEN || this == COLUMN_FAMILIES;
  }

  public static ErrorKind of(SQLException error) {
    if (SqlStates.is(error, "42501")) {
      return FORBIDDEN;
    }
    // These never carry the texts above, but their messages may hold a name that looks like one.
    if (SqlStates.is(error, "08", "57P")) {
      return SqlStates.isTransient(error) ? TRANSIENT : DETERMINISTIC;
    }
    for (Map.Entry<String, ErrorKind> text : TEXTS) {
      if (String.valueOf(error.getMessage()).contains(text.getKey())) {
        return text.getValue();
      }
    }
    if (SqlStates.isTransient(error)) {
      return TRANSIENT;
    }
    if (SqlStates.is(error, "42P01", "42703")) {
      return NAME_OUTDATED;
    }
    return SqlStates.is(error, "0A", "22", "28", "3D", "42") ? DETERMINISTIC : UNKNOWN;
  }
}
