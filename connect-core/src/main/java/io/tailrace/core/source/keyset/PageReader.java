package io.tailrace.core.source.keyset;

import io.tailrace.core.source.api.Chunk;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.util.List;
import java.util.OptionalLong;

/** The database's part of reading one table along its key. */
public interface PageReader {
  /**
   * Reads the rows that follow a key, in the key's order, until the page is full or the table ends.
   * It makes sure that they are durable and fit the table, and fails as {@link Chunk#read} does.
   *
   * @param after what the read before returned; empty for the table's beginning
   * @return the last row's key, as text that gives the same values again; empty at the table's end
   */
  List<String> read(List<String> after, Chunk.Request request, Page page) throws SQLException;

  /** How many rows the database reckons that the table has, if it says. */
  OptionalLong estimateRows() throws SQLException;

  /**
   * What a read throws if the table is not as the stream has it. Whether that voids the snapshot is
   * left to the stream, which comes to the same result after a restart.
   */
  static SQLException awaitsStream(Chunk.Request request) {
    return new SQLTransientException(
        "The next rows of %s can be read when the stream has caught up with the table"
            .formatted(request.table().label()),
        "40001");
  }
}
