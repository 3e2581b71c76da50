package io.tailrace.source.cockroach.schema;

import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Makes sure that the tables that are new in a catalog snapshot were created, and not restored from
 * a backup. A restored one would replace newer rows on the target.
 */
record CockroachRestoreCheck(CockroachServer server, CockroachCatalog now) {
  /** A restore is a job of several transactions, and takes far longer. */
  private static final long RESOLUTION_NANOS = 1_000_000;

  /**
   * Throws if a restored table may stand in the place of a mirrored one.
   *
   * @param known the tables that the target may have
   * @param since when those were all the selected tables
   */
  void run(Set<String> known, Position since, VacatedNames vacated) throws SQLException {
    Set<String> selected = new TreeSet<>(now.tables().keySet());
    selected.addAll(now.broken().keySet());
    // The names of tables that are gone may be unknown, so any new table can have taken one.
    Optional<Position> anyGone =
        selected.containsAll(known) ? Optional.empty() : Optional.of(since);
    selected.removeAll(known);
    for (String id : selected) {
      CockroachTable table = now.tables().get(id);
      Position from =
          Optional.ofNullable(table).flatMap(vacated::takenBy).or(() -> anyGone).orElse(null);
      if (from != null && server.connections().use(c -> mayBeRestored(c, id, from))) {
        throw new PositionLostException(
            "the table %s may have been restored from a backup, in place of one that the target has"
                .formatted(table == null ? "with the id " + id : table.label()));
      }
    }
  }

  /** Bisects for what it was just before it came online: absent if created, offline if restored. */
  private boolean mayBeRestored(Connection connection, String id, Position since)
      throws SQLException {
    TablePresence before = TablePresence.of(connection, id, since);
    long low = since.major();
    long high = now.time().major();
    while ((before == TablePresence.ABSENT || before == TablePresence.UNKNOWN)
        && high - low > RESOLUTION_NANOS) {
      long middle = low + (high - low) / 2;
      TablePresence then = TablePresence.of(connection, id, Position.clock(middle, 0));
      if (then == TablePresence.READABLE
          || then == TablePresence.FORBIDDEN
          || then == TablePresence.IMPORTING) {
        high = middle;
      } else {
        low = middle;
        before = then;
      }
    }
    return before == TablePresence.RESTORING || before == TablePresence.UNKNOWN;
  }
}
