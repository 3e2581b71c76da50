package io.tailrace.core.selection;

/** What selection rules match a table by. */
public interface TableName {
  String schema();

  String table();
}
