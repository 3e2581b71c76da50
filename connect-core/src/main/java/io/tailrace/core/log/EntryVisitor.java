package io.tailrace.core.log;

/**
 * Handles every type of {@link Entry}. There are no default methods, so a new type fails to compile
 * until each consumer has decided what it means.
 *
 * @param <X> what handling an entry may throw
 */
public interface EntryVisitor<X extends Exception> {
  void onStart(Entry.Start entry) throws X;

  void onBegin(Entry.Begin entry) throws X;

  void onCommit(Entry.Commit entry) throws X;

  void onWrite(Entry.Write entry) throws X;

  void onTruncate(Entry.Truncate entry) throws X;

  void onDescribe(Entry.Describe entry) throws X;

  void onCreate(Entry.Create entry) throws X;

  void onKeep(Entry.Keep entry) throws X;

  void onStale(Entry.Stale entry) throws X;

  void onSchemaConfirmed(Entry.SchemaConfirmed entry) throws X;

  void onBroken(Entry.Broken entry) throws X;

  void onSnapshotBegin(Entry.SnapshotBegin entry) throws X;

  void onSnapshotRows(Entry.SnapshotRows entry) throws X;

  void onSnapshotChunk(Entry.SnapshotChunk entry) throws X;

  void onSnapshotSettled(Entry.SnapshotSettled entry) throws X;

  void onIncompleteWrite(Entry.IncompleteWrite entry) throws X;

  void onReread(Entry.Reread entry) throws X;

  void onSnapshotWait(Entry.SnapshotWait entry) throws X;

  void onBackfillWrite(Entry.BackfillWrite entry) throws X;

  void onBackfillReshape(Entry.BackfillReshape entry) throws X;

  void onSnapshotEnd(Entry.SnapshotEnd entry) throws X;

  /** Calls the method for the entry's type. The most frequent types are tested first. */
  default void visit(Entry entry) throws X {
    if (entry instanceof Entry.Write it) {
      onWrite(it);
    } else if (entry instanceof Entry.Begin it) {
      onBegin(it);
    } else if (entry instanceof Entry.Commit it) {
      onCommit(it);
    } else if (entry instanceof Entry.SnapshotRows it) {
      onSnapshotRows(it);
    } else if (entry instanceof Entry.BackfillWrite it) {
      onBackfillWrite(it);
    } else if (entry instanceof Entry.SnapshotChunk it) {
      onSnapshotChunk(it);
    } else if (entry instanceof Entry.SnapshotSettled it) {
      onSnapshotSettled(it);
    } else if (entry instanceof Entry.IncompleteWrite it) {
      onIncompleteWrite(it);
    } else if (entry instanceof Entry.Reread it) {
      onReread(it);
    } else if (entry instanceof Entry.SnapshotWait it) {
      onSnapshotWait(it);
    } else if (entry instanceof Entry.Truncate it) {
      onTruncate(it);
    } else if (entry instanceof Entry.Describe it) {
      onDescribe(it);
    } else if (entry instanceof Entry.Create it) {
      onCreate(it);
    } else if (entry instanceof Entry.Keep it) {
      onKeep(it);
    } else if (entry instanceof Entry.Stale it) {
      onStale(it);
    } else if (entry instanceof Entry.SchemaConfirmed it) {
      onSchemaConfirmed(it);
    } else if (entry instanceof Entry.Broken it) {
      onBroken(it);
    } else if (entry instanceof Entry.SnapshotBegin it) {
      onSnapshotBegin(it);
    } else if (entry instanceof Entry.BackfillReshape it) {
      onBackfillReshape(it);
    } else if (entry instanceof Entry.SnapshotEnd it) {
      onSnapshotEnd(it);
    } else if (entry instanceof Entry.Start it) {
      onStart(it);
    } else {
      throw new IllegalStateException("No visitor method takes " + entry.getClass());
    }
  }
}
