package io.tailrace.sink.postgres.metrics;

import io.tailrace.core.model.Change.Operation;
import java.util.concurrent.atomic.AtomicLongArray;

/** Rows by what was done to them. One thread writes; others may read. */
public final class RowCounts {
  private static final int COPIED = Operation.values().length;

  private final AtomicLongArray counts = new AtomicLongArray(COPIED + 1);

  public void add(Operation operation) {
    counts.incrementAndGet(operation.ordinal());
  }

  public void addCopied(long rows) {
    counts.addAndGet(COPIED, rows);
  }

  /** Moves all counts into a total. */
  void drainTo(RowCounts total) {
    for (int i = 0; i < counts.length(); i++) {
      total.counts.addAndGet(i, counts.getAndSet(i, 0));
    }
  }

  long of(Operation operation) {
    return counts.get(operation.ordinal());
  }

  long copied() {
    return counts.get(COPIED);
  }
}
