package io.tailrace.core.source.keyset;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.source.api.Rows;

/** Takes the rows of one chunk, and says when it has enough. */
public final class Page {
  private static final int HIGHEST_LIMIT = 50_000;
  private static final int FIRST_BATCH = 16;
  private static final int BATCH_GROWTH = 8;

  private final Rows out;
  private final int limit;
  private final long size;
  private int rows;
  private long chars;

  Page(Rows out, int limit, long size) {
    this.out = out;
    this.limit = limit;
    this.size = size;
  }

  /** The most rows to ask for. */
  public int limit() {
    return limit;
  }

  /**
   * For a reader that cannot stop within a result: how many more rows to ask for while the page is
   * not full. It starts small, to learn how wide they are.
   */
  public int nextBatch() {
    long fitting =
        rows == 0
            ? FIRST_BATCH
            : Math.min((long) BATCH_GROWTH * rows, (2 * size - chars) * rows / chars + 1);
    return (int) Math.min(fitting, (long) limit - rows);
  }

  public void add(Layout layout, Row row) {
    out.add(layout, row);
    rows++;
    chars += row.text().length() + 1;
  }

  /** The limit is a guess from the last page, so rows that turn out wider end this one early. */
  public boolean isFull() {
    return rows >= limit || chars >= 2 * size;
  }

  int rows() {
    return rows;
  }

  /** The limit that would have given a full page the size that was asked for. */
  int nextLimit() {
    return (int) Math.min(HIGHEST_LIMIT, size * rows / chars + 1);
  }
}
