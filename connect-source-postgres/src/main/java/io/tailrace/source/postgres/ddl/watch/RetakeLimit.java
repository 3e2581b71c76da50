package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.source.postgres.describe.DescriptionReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Has a catalog snapshot taken again if its texts may have later names: see {@link
 * DescriptionReader#aheadOf}. That is only needed without event triggers, which tell the target of
 * those names first. A part cannot be left out instead, since it may give up a name or restrict a
 * table's rows.
 */
public final class RetakeLimit {
  /** A large catalog that never rests must still be followed. */
  private static final int MOST_IN_A_ROW = 5;

  private final AtomicInteger inARow = new AtomicInteger();

  /** Throws a transient failure to ask for another one. */
  public void check(CatalogSnapshot snapshot, Connection inSnapshot) throws SQLException {
    if (!DescriptionReader.aheadOf(snapshot.descriptions(), inSnapshot).isEmpty()
        && inARow.incrementAndGet() <= MOST_IN_A_ROW) {
      throw DescriptionReader.overtaken(null);
    }
    inARow.set(0);
  }
}
