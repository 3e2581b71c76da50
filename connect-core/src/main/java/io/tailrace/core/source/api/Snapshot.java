package io.tailrace.core.source.api;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.util.List;
import java.util.Optional;

/** The catalog as of one position, and the rows there of the tables that need an exact snapshot. */
public interface Snapshot extends AutoCloseable {

  Position position();

  /** The tables and what they use. A table that was asked for and is missing is asked for again. */
  List<Description> descriptions();

  /**
   * The first chunk of a table's rows as of the position, if it has no key that identifies a row in
   * every change. Any other table is read by {@link Source#scan}. It asks nothing of the database.
   */
  default Optional<Chunk> exactScan(Table table) {
    return Optional.empty();
  }

  /** Follows the last chunk of the exact scans. It must not wait. */
  @Override
  default void close() {}
}
