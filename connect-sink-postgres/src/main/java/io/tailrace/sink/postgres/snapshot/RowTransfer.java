package io.tailrace.sink.postgres.snapshot;

import io.tailrace.core.model.Layout;
import io.tailrace.sink.postgres.table.TargetTable;
import java.sql.SQLException;

/** Writes a query's rows into a table so that a refused one is named, or set aside by itself. */
@FunctionalInterface
public interface RowTransfer {
  void transfer(String query, Layout layout, TargetTable table) throws SQLException;
}
