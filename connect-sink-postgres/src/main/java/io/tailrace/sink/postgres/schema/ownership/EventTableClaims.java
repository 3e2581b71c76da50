package io.tailrace.sink.postgres.schema.ownership;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Records in {@code tailrace.event_tables} which source tables fill a table by change events, so
 * that all tasks, connectors and logs agree. A refusal stops the task even under quarantine, since
 * every later record of the table would meet it too.
 *
 * @param replaces the user lets a topic take over the rows that a table has
 */
public record EventTableClaims(Connection connection, DdlExecutor ddl, boolean replaces) {
  private static final String OF_TABLE =
      " FROM tailrace.event_tables WHERE schema_name = ? AND name = ?";

  /** An origin, and the target's table that its events go to. */
  public record Claim(EventOrigin origin, Place table) {}

  /** Throws unless the origin may write to the table, or create it, in this transaction. */
  public void admit(Claim claim) throws SQLException {
    Place table = claim.table();
    ddl.reserve(table.sql());
    requireNoLog(List.of(claim));
    List<EventOrigin> owners = owners(table);
    if (owners.isEmpty() && !replaces && !predatesClaims(claim.origin())) {
      // Events reach a table's partitions, but not the tables that inherit from it.
      new ExistingRowCheck(
              ddl.catalog(), "(c.oid <> " + Probes.oid(table) + " AND NOT relispartition)")
          .requireNone(
              table,
              "Rename or empty it, use schema.mapping, or set on.existing.rows=replace to have those rows overwritten, deleted and truncated by the events of "
                  + claim.origin());
    }
    for (EventOrigin owner : owners) {
      if (!claim.origin().isSameTable(owner) && !claim.origin().isRoutedTo(owner)) {
        throw new SQLException(
            ("The table %s holds the rows of %s, so it cannot take those of %s. Keep them apart with a"
                    + " RegexRouter on the sink, schema.mapping or name.case=preserve; to merge them,"
                    + " route both to this table. If the second has replaced the first, set"
                    + " on.existing.rows=replace and run: DELETE FROM tailrace.event_tables WHERE topic = %s")
                .formatted(table.label(), owner, claim.origin(), Quote.literal(owner.topic())));
      }
    }
  }

  /** Stores an admitted claim once its table exists, and drops those on an earlier table. */
  public void save(Claim claim) throws SQLException {
    EventOrigin origin = claim.origin();
    Place table = claim.table();
    Queries.execute(
        connection,
        "DELETE" + OF_TABLE + " AND relation <> to_regclass(?)",
        table.schema(),
        table.name(),
        table.sql());
    Queries.execute(
        connection,
        """
        INSERT INTO tailrace.event_tables VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, to_regclass(?))
        ON CONFLICT ON CONSTRAINT event_tables_pkey DO UPDATE
        SET asked_schema = excluded.asked_schema, asked_name = excluded.asked_name,
          routed = excluded.routed
        """,
        table.schema(),
        table.name(),
        origin.topic(),
        origin.server(),
        origin.database(),
        origin.schema(),
        origin.table(),
        origin.destination().schema(),
        origin.destination().name(),
        origin.routed(),
        table.sql());
  }

  /** Another origin that has rows in the table. None can join until the transaction ends. */
  public Optional<EventOrigin> otherOrigin(Claim claim) throws SQLException {
    ddl.reserve(claim.table().sql());
    return owners(claim.table()).stream()
        .filter(owner -> !claim.origin().isSameTable(owner))
        .findFirst();
  }

  /**
   * Throws if a log fills one of the tables, which it may have taken over since they were claimed.
   * A log that is named like the events' prefix is what their source wrote before it changed
   * format.
   */
  public void requireNoLog(List<Claim> claims) throws SQLException {
    List<SQLException> refusals =
        Queries.list(
            connection,
            """
            SELECT n, log
            FROM unnest(?::text[], ?::text[]) WITH ORDINALITY c(name, server, n)
            JOIN tailrace.owned_tables ON relation = to_regclass(name) WHERE log <> server LIMIT 1
            """,
            row -> filledByLog(claims.get(row.getInt(1) - 1), row.getString(2)),
            claims.stream().map(claim -> claim.table().sql()).toArray(String[]::new),
            claims.stream().map(claim -> claim.origin().server()).toArray(String[]::new));
    if (!refusals.isEmpty()) {
      throw refusals.get(0);
    }
  }

  /**
   * Gives a table up to a log, which has reserved its name. A task that still has events for it
   * stops at the next one.
   */
  void yieldTo(String log, Place table) throws SQLException {
    List<EventOrigin> owners = replaces ? List.of() : owners(table);
    if (!owners.isEmpty()) {
      throw SchemaException.stop(
          "table " + table.label(),
          ("the target's table holds the rows of the topic %s, so it cannot take those of the log %s."
                  + " Keep them apart with schema.mapping. If the log has replaced that topic, set"
                  + " on.existing.rows=replace.")
              .formatted(owners.get(0).topic(), log));
    }
    Queries.execute(connection, "DELETE" + OF_TABLE, table.schema(), table.name());
  }

  /** The origins that fill the table which has this name now. */
  List<EventOrigin> owners(Place table) throws SQLException {
    return Queries.list(
        connection,
        "SELECT topic, server, database, source_schema, source_table, asked_schema, asked_name, routed"
            + OF_TABLE
            + " AND relation = to_regclass(?)",
        row ->
            new EventOrigin(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5),
                new Place(row.getString(6), row.getString(7)),
                row.getBoolean(8)),
        table.schema(),
        table.name(),
        table.sql());
  }

  /** Whether the origin's events were applied before the target kept claims, and not since. */
  private boolean predatesClaims(EventOrigin origin) throws SQLException {
    return Queries.holds(
        connection,
        """
        SELECT true FROM tailrace.event_offsets o WHERE topic = ? AND inherited AND NOT EXISTS (
          SELECT FROM tailrace.event_tables
          WHERE (topic, source_schema, source_table) = (o.topic, ?, ?))
        """,
        origin.topic(),
        origin.schema(),
        origin.table());
  }

  private static SQLException filledByLog(Claim claim, String log) {
    return new SQLException(
        ("The table %s belongs to the log %s, so it cannot take the rows of %s. Keep them apart with"
                + " a RegexRouter on the sink, or schema.mapping. If no sink reads that log any more,"
                + " set on.existing.rows=replace and run: DELETE FROM tailrace.owned_tables WHERE log = %s")
            .formatted(claim.table().label(), log, claim.origin(), Quote.literal(log)));
  }
}
