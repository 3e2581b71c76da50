package io.tailrace.core.source.api;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;

/** Takes the rows of one read, which all have one layout. */
public interface Rows {
  /** Whole lines of COPY text, each with its line end. */
  void addLines(Layout layout, String lines);

  default void add(Layout layout, Row row) {
    addLines(layout, row.text() + '\n');
  }

  /** Takes back all rows, as when there turn out to be too many. */
  void clear();
}
