package io.tailrace.core.source.rows;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.RoutedPartitions;

/** Takes every streamed change: to the log if its table is streaming, to the spool if pending. */
public record ChangeRouter(
    CapturedTables tables, RoutedPartitions partitions, Journal journal, SourceMetrics metrics) {
  /**
   * Drops a change to a table that is broken or unknown.
   *
   * @throws BrokenTableException if a row is too large
   */
  public void route(Change change) {
    Entry.Begin transaction = journal.requireTransaction();
    RowLimit.check(change.layout(), change.row().text());
    if (change.before() != null) {
      RowLimit.check(change.layout(), change.before().text());
    }
    String table = change.layout().table();
    Entry write = new Entry.Write(change);
    PendingSnapshot snapshot = tables.pending().get(table);
    if (snapshot != null) {
      tables.buffer(snapshot, write, transaction);
      journal.writeDuringSnapshot(write);
    } else if (tables.isStreaming(table)) {
      partitions.written(table);
      journal.write(write);
    } else {
      return;
    }
    metrics.count(change.operation());
  }
}
