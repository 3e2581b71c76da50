package io.tailrace.core.sink.api;

import io.tailrace.core.model.Change;
import java.sql.SQLException;
import java.util.List;

/** The part of a {@link Target} that changes the rows of live tables. */
public interface ChangeWriter {

  /** May buffer the change until the next {@link #flush} or commit. */
  void write(Change change) throws SQLException;

  void truncate(List<String> tables) throws SQLException;

  /** Writes all buffered rows, so that their failure is not blamed on the entry that follows. */
  default void flush() throws SQLException {}
}
