package io.tailrace.source.cockroach.check;

import io.tailrace.core.model.Position;
import io.tailrace.core.source.api.PositionLostException;
import io.tailrace.postgres.Quote;
import io.tailrace.source.cockroach.catalog.BrokenTable;
import io.tailrace.source.cockroach.catalog.CockroachCatalog;
import io.tailrace.source.cockroach.catalog.CockroachServer;
import io.tailrace.source.cockroach.catalog.CockroachTable;
import io.tailrace.source.cockroach.schema.CockroachSchemaCache;
import io.tailrace.source.cockroach.schema.VacatedNames;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The tables that have left or joined the catalog. Before the target loses rows over them, it makes
 * sure that they were dropped and created, and not hidden or restored.
 */
public record CockroachRestoreCheck(CockroachServer server, CockroachCatalog now) {
  /** A restore is a job of several transactions, and takes far longer. */
  private static final long RESOLUTION_NANOS = 1_000_000;

  /**
   * Throws if a restored table may stand in the place of a mirrored one, whose rows are newer.
   *
   * @param known the tables that the target may have
   * @param since when those were all the selected tables
   */
  public void requireNoRestore(Set<String> known, Position since, VacatedNames vacated)
      throws SQLException {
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

  /**
   * The catalog, with the stream's tables that exist although it leaves them out. One that is
   * readable is not among them: a node can serve a dropped table for a moment.
   */
  public CockroachCatalog withHiddenTablesOf(CockroachSchemaCache cache) throws SQLException {
    Set<String> existing = new HashSet<>(now.existing());
    Map<String, BrokenTable> refusals = new LinkedHashMap<>(now.broken());
    Set<String> unlisted = cache.tableIds();
    unlisted.removeAll(existing);
    for (String id : unlisted) {
      TablePresence presence = server.connections().use(c -> TablePresence.of(c, id, now.time()));
      if (presence == TablePresence.FORBIDDEN) {
        forbidden(cache, id).ifPresent(table -> refusals.put(id, table));
      }
      if (presence == TablePresence.FORBIDDEN || presence == TablePresence.IMPORTING) {
        existing.add(id);
      }
    }
    return new CockroachCatalog(now.time(), now.database(), now.tables(), refusals, existing);
  }

  /** Empty if it was hidden before this run could learn its name, or whether it is selected. */
  private Optional<BrokenTable> forbidden(CockroachSchemaCache cache, String id) {
    return Optional.ofNullable(cache.table(id))
        .map(table -> forbidden(table.schema(), table.name()))
        .or(
            () ->
                Optional.ofNullable(cache.broken().get(id))
                    .map(table -> forbidden(table.schema(), table.name())));
  }

  private BrokenTable forbidden(String schema, String name) {
    return new BrokenTable(
        schema,
        name,
        CockroachCatalog.missingPrivileges(server.user(), List.of(Quote.name(schema, name))));
  }
}
