package io.tailrace.core.source.api;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tables as of one position. Its methods run on snapshot threads, several at a time. */
public interface Snapshot extends AutoCloseable {

  /** The rows hold every change up to here. They may hold later ones if changes are upserts. */
  Position position();

  /** The tables and what they use. A table that was asked for and is missing is asked for again. */
  List<Description> descriptions();

  /** The chunks of a table that can be read side by side. */
  List<Chunk> chunks(Table table) throws SQLException;

  @Override
  void close();

  /** A short part of a table, some megabytes at most. After a transient failure it is repeated. */
  @FunctionalInterface
  interface Chunk {
    /**
     * Reads the chunk. The rows wait until it returns, so it never waits for Kafka.
     *
     * @return the chunk that follows, where that depends on this one
     * @throws SnapshotAbortedException if this snapshot can no longer give the table's rows
     * @throws BrokenTableException if no snapshot could; so may {@link Snapshot#chunks}
     */
    @Nullable Chunk read(Rows out) throws SQLException;
  }

  /** Takes the rows of one chunk, which all have one layout. */
  interface Rows {
    /** Whole lines of COPY text, each with its line end. */
    void addLines(Layout layout, String lines);

    default void add(Layout layout, Row row) {
      addLines(layout, row.text() + '\n');
    }
  }
}
