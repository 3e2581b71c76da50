package io.tailrace.core.log;

import io.tailrace.core.model.Change;

/** The characters that begin the lines of a frame's body. */
final class Tag {
  static final char START = 'S';
  static final char BEGIN = 'B';
  static final char COMMIT = 'C';
  static final char LAYOUT = 'L';
  static final char OLD_ROW = 'O';
  static final char HELD = 'H';
  static final char INSERT = 'I';
  static final char UPDATE = 'U';
  static final char DELETE = 'D';
  static final char UPSERT = 'P';
  static final char DELETE_IF_PRESENT = 'E';
  static final char TRUNCATE = 'T';
  static final char DESCRIBE = 'M';
  static final char CREATE = 'N';
  static final char KEEP = 'K';
  static final char STALE = 'X';
  static final char VOUCH = 'V';
  static final char BROKEN = '!';
  static final char COPY_BEGIN = '(';
  static final char COPY_ROWS = 'R';
  static final char COPY_RESHAPE = '~';
  static final char COPY_END = ')';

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
