package io.tailrace.core.source.state;

import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import java.util.Arrays;

/** Finds the keys in the rows of one layout. */
public final class RowKeys {
  private final Layout layout;
  private final int[] inKeyOrder;

  /** Layouts of one table may list their key in different orders, but not their fields. */
  private final int[] inTableOrder;

  RowKeys(Layout layout) {
    this.layout = layout;
    inKeyOrder = layout.key().stream().mapToInt(layout.names()::indexOf).toArray();
    inTableOrder = Arrays.stream(inKeyOrder).sorted().toArray();
  }

  public Layout layout() {
    return layout;
  }

  boolean isOf(Layout other) {
    return layout.equals(other);
  }

  /** Equal for the same key in any layout of the table. */
  public String textOf(Row row) {
    return row.project(inTableOrder).text();
  }

  /** The fields of the layout's key, in its order. */
  public Row fieldsOf(Row row) {
    return row.project(inKeyOrder);
  }
}
