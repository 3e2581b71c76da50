package io.tailrace.core.log;

import io.tailrace.core.model.Change;
import java.util.Map;

/** The characters that begin the lines of a frame's body. */
final class Tag {
  static final char BEGIN = 'B';
  static final char COMMIT = 'C';
  static final char LAYOUT = 'L';
  static final char OLD_ROW = 'O';
  static final char BACKFILL = 'H';
  static final char INCOMPLETE = 'F';
  static final char REREAD = 'A';
  static final char INSERT = 'I';
  static final char UPDATE = 'U';
  static final char DELETE = 'D';
  static final char UPSERT = 'P';
  static final char DELETE_IF_PRESENT = 'E';
  static final char TRUNCATE = 'T';
  static final char SNAPSHOT_ROWS = 'R';

  /** The entries that are rare enough to be plain JSON. */
  static final Map<Class<? extends Entry>, Character> OF_JSON =
      Map.ofEntries(
          Map.entry(Entry.Start.class, 'S'),
          Map.entry(Entry.Describe.class, 'M'),
          Map.entry(Entry.Create.class, 'N'),
          Map.entry(Entry.Keep.class, 'K'),
          Map.entry(Entry.Stale.class, 'X'),
          Map.entry(Entry.SchemaConfirmed.class, 'V'),
          Map.entry(Entry.Broken.class, '!'),
          Map.entry(Entry.SnapshotBegin.class, '('),
          Map.entry(Entry.SnapshotChunk.class, '+'),
          Map.entry(Entry.SnapshotSettled.class, '='),
          Map.entry(Entry.BackfillReshape.class, '~'),
          Map.entry(Entry.SnapshotEnd.class, ')'),
          Map.entry(Entry.SnapshotWait.class, 'W'));

  private Tag() {}

  static char of(Change.Operation operation) {
    return switch (operation) {
      case INSERT -> INSERT;
      case UPDATE -> UPDATE;
      case DELETE -> DELETE;
      case UPSERT -> UPSERT;
      case DELETE_IF_PRESENT -> DELETE_IF_PRESENT;
    };
  }
}
