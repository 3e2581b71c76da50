package io.tailrace.sink.postgres.table;

import io.tailrace.postgres.Quote;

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
  public static String mark(String position) {
    return "%s = true, %s = %s, %s = now()"
        .formatted(
            DELETED, POSITION, position.isEmpty() ? "NULL" : Quote.literal(position), SYNCED_AT);
  }
}
