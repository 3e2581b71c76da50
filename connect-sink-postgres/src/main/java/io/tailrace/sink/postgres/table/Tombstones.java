package io.tailrace.sink.postgres.table;

import io.tailrace.postgres.Quote;
import org.jspecify.annotations.Nullable;

/** The columns that soft deletes add to every table. */
public final class Tombstones {
  /** {@code boolean NOT NULL DEFAULT false}. */
  public static final String DELETED = "_cdc_deleted";

  /** {@code text}: the source's position at the row's last change; null for a row as copied. */
  public static final String POSITION = "_cdc_lsn";

  /** {@code timestamptz NOT NULL DEFAULT now()}. */
  public static final String SYNCED_AT = "_cdc_synced_at";

  private Tombstones() {}

  /** The assignments that turn a row into a tombstone. */
  public static String mark(@Nullable String position) {
    return markWith(Quote.literal("".equals(position) ? null : position));
  }

  /** The same, given the position as an expression. */
  public static String markWith(String position) {
    return "%s = true, %s = %s, %s = now()".formatted(DELETED, POSITION, position, SYNCED_AT);
  }
}
