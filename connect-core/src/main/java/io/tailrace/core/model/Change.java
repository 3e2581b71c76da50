package io.tailrace.core.model;

import org.jspecify.annotations.Nullable;

/**
 * What happened to one row. Both rows are as wide as the layout; a value that the source did not
 * send (an unchanged TOAST value, a column outside the key) is marked so.
 *
 * @param row the new row; for a delete, the old one, with at least its key
 * @param before for an update, the old row with at least its key. Null if the key is unchanged and
 *     the source sent no old row
 */
public record Change(Operation operation, Layout layout, Row row, @Nullable Row before) {

  /** The first three must find the target as the source had it; the last two need not. */
  public enum Operation {
    INSERT,
    UPDATE,
    DELETE,
    UPSERT,
    DELETE_IF_PRESENT
  }

  public static Change of(Operation operation, Layout layout, Row row) {
    return new Change(operation, layout, row, null);
  }
}
