package io.tailrace.core.source.api;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.Table;
import java.util.List;

/**
 * Rows to read again, because updates have left some of their values unsent.
 *
 * @param table as the stream last described it, which gives the ids of the layout's columns
 * @param layout of those updates, and of the rows to give
 * @param keys each has the fields of the layout's key, in that key's order
 * @param size about how many characters the rows should have. Memory allows four times that, and a
 *     row
 */
public record RereadRequest(Table table, Layout layout, List<Row> keys, long size) {

  /**
   * What was read.
   *
   * @param keys how many of the first keys were looked up: at least one
   * @param head as in {@link Chunk.Result}
   */
  public record Result(int keys, Position head) {}
}
