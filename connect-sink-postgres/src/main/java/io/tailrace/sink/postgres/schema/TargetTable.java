package io.tailrace.sink.postgres.schema;

import java.util.List;

/**
 * Where a source table's rows are written. Names are the target's, and not quoted.
 *
 * @param key the columns of the source's primary key; empty if it has none
 */
public record TargetTable(String schema, String name, List<String> key) {
  public TargetTable {
    key = List.copyOf(key);
  }
}
