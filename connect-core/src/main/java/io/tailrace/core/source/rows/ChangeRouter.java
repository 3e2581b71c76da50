package io.tailrace.core.source.rows;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.ChangedKeys;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.ResumableSnapshot;
import io.tailrace.core.source.state.RoutedPartitions;
import io.tailrace.core.source.state.RowKeys;

/** Takes every streamed change, and writes it as its table's state demands. */
public record ChangeRouter(
    CapturedTables tables,
    RoutedPartitions partitions,
    Journal journal,
    Rereads rereads,
    SourceMetrics metrics) {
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
    PendingSnapshot snapshot = tables.pending().get(table);
    if (snapshot != null) {
      routePending(snapshot, change, transaction);
    } else if (tables.isStreaming(table)) {
      partitions.written(table);
      journal.write(new Entry.Write(change));
    } else {
      return;
    }
    metrics.count(change.operation());
  }

  private void routePending(PendingSnapshot snapshot, Change change, Entry.Begin transaction) {
    ResumableSnapshot resumable = snapshot.resumable();
    RowKeys keys = resumable == null ? null : resumable.keysOf(change.layout(), snapshot.table());
    if (resumable != null && keys != null) {
      for (ChangedKeys watcher : resumable.watchers) {
        watcher.add(keys.textOf(change.row()));
        watcher.add(keys.textOf(requireNonNullElse(change.before(), change.row())));
      }
      rereads.write(snapshot, keys, change);
      return;
    }
    if (resumable != null) {
      journal.restart(snapshot, "its changes go by another key now");
    } else if (snapshot.hasBegun() || mayBeExact(snapshot, change.layout(), transaction)) {
      tables.voidOnRollback(snapshot);
      journal.write(new Entry.BackfillWrite(change, transaction));
    } else {
      snapshot.missed = transaction.position();
    }
    journal.writeBeforeSnapshot(new Entry.Write(change));
  }

  /** An exact snapshot needs all changes after a position that is not known yet. */
  private static boolean mayBeExact(PendingSnapshot snapshot, Layout layout, Entry.Begin in) {
    return snapshot.stage() == Stage.REQUESTED
        && in.position().isAfter(snapshot.since)
        && (layout.fullIdentity() || layout.key().isEmpty() || snapshot.exact);
  }
}
