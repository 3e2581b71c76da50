package io.tailrace.core.sink;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Position;
import io.tailrace.core.sink.api.Progress.History;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where the entries applied so far stand in the source's history, and which source transaction is
 * open. An entry that is out of place is an {@link IllegalArgumentException}.
 */
final class SourceCursor {
  private @Nullable History history;
  private Entry.@Nullable Begin transaction;

  /** What the open transaction has written, emptied or described so far. */
  private Set<String> touched = new HashSet<>();

  SourceCursor(@Nullable History history) {
    this.history = history;
  }

  /** Null until a run has started. */
  @Nullable History historyIfStarted() {
    return history;
  }

  History history() {
    check(history != null, "its run has no first entry");
    return requireNonNull(history);
  }

  void moveTo(History next) {
    history = next;
  }

  void begin(Entry.Begin next) {
    check(transaction == null, "a transaction begins inside another");
    transaction = next;
    // Clearing would take as long as the set was ever large.
    touched = new HashSet<>();
  }

  void commit() {
    history = history().after(transaction());
    transaction = null;
  }

  void rollback(@Nullable History committed) {
    history = committed;
    transaction = null;
  }

  boolean isInTransaction() {
    return transaction != null;
  }

  Entry.Begin transaction() {
    check(transaction != null, "a change stands outside any transaction");
    return requireNonNull(transaction);
  }

  void requireNoTransaction() {
    check(transaction == null, "a snapshot or a run begins inside a transaction");
  }

  /** Where the open transaction ends, or else the last one. */
  Position position() {
    return transaction == null ? history().position() : transaction.position();
  }

  /** Whether an earlier run has delivered the open transaction already. */
  boolean isRepeating() {
    return transaction != null && !transaction.position().isAfter(history().highest());
  }

  void touch(String id) {
    touched.add(id);
  }

  boolean hasTouched(String id) {
    return transaction != null && touched.contains(id);
  }

  static void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
