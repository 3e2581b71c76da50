package io.tailrace.core.source.api;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A short part of a table. It is read on a snapshot thread, beside others, and again after a
 * transient failure. Between two reads it holds nothing on the database, unless its scan is exact.
 */
public interface Chunk {

  /** From which {@link Source#scan} gives this chunk and all after it, in any later task too. */
  String cursor();

  /** The chunk after this one and its {@link Result#rest}, if that is known without reading. */
  default Optional<Chunk> next() {
    return Optional.empty();
  }

  /**
   * Reads the rows as of some time at which every transaction is visible that the stream had passed
   * when this was called. The rows wait until it returns, so it never waits for Kafka.
   *
   * @throws SnapshotAbortedException if the scan can no longer give the table's rows. A task that
   *     resumes the scan must find the same, since the target gives the snapshot up
   * @throws BrokenTableException if no scan could
   */
  Result read(Request request, Rows out) throws SQLException;

  /**
   * What is asked of a chunk.
   *
   * @param table the columns to read, by their ids, and the names that the rows' layout gives them.
   *     One that the database has dropped is left out
   * @param position where the stream stands
   * @param size about how many characters it should have. Memory allows four times that, and a row
   */
  record Request(Table table, Position position, long size) {}

  /**
   * What a read has found.
   *
   * @param rest the chunk that follows and that only the read could tell, such as what did not fit
   * @param head as {@link Source#head} after the read, on the same life of the server. The rows
   *     count only once the stream has passed it without voiding the snapshot. Null if the read has
   *     made sure itself that they are durable and fit the table
   * @param fraction how much of the table is read with this chunk, from 0 to 1; null if unknown
   */
  record Result(@Nullable Chunk rest, @Nullable Position head, @Nullable Double fraction) {}
}
