package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.table.TableFacts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Keeps events out of tables that hold another's rows. The target records which origins fill each
 * table, so that all tasks and connectors agree. A refusal always stops the task, since every later
 * record of the table would meet it too.
 */
public final class EventTableOwners {
  private static final String OF_TABLE = " WHERE schema_name = ? AND name = ?";

  private final Connection connection;
  private final EventTables tables;
  private final boolean takesOver;

  /** An origin, and the target's table that its events go to. */
  public record Claim(EventOrigin origin, EventTableName table) {}

  public EventTableOwners(Connection connection, boolean takesOver) {
    this.connection = connection;
    this.tables = new EventTables(connection);
    this.takesOver = takesOver;
  }

  /** Throws unless the origin may write to the table, or create it, in this transaction. */
  void admit(Claim claim) throws SQLException {
    lock(claim.table());
    requireNoLog(List.of(claim));
    Optional<EventTables.Found> found = tables.find(claim.table());
    List<EventOrigin> owners = owners(claim.table());
    if (found.isPresent() && owners.isEmpty()) {
      requireNoOwnRows(claim, found.get().destination());
    }
    for (EventOrigin owner : owners) {
      if (!claim.origin().isSameTable(owner) && !claim.origin().isRoutedTo(owner)) {
        throw collision(claim, owner);
      }
    }
  }

  /** Stores an admitted claim, once its table exists. Those on an earlier table have lapsed. */
  void save(Claim claim) throws SQLException {
    EventOrigin origin = claim.origin();
    EventTableName table = claim.table();
    Queries.execute(
        connection,
        "DELETE FROM tailrace.event_tables" + OF_TABLE + " AND relation <> to_regclass(?)",
        table.schema(),
        table.name(),
        table.quoted());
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
        table.quoted());
  }

  /** Another origin that has rows in the table. None can join until the transaction ends. */
  public Optional<EventOrigin> sharer(Claim claim) throws SQLException {
    lock(claim.table());
    return owners(claim.table()).stream()
        .filter(owner -> !claim.origin().isSameTable(owner))
        .findFirst();
  }

  /**
   * Throws if a log fills one of the tables, which it may have taken over since they were claimed.
   * A log that is named like the events' prefix is what their source wrote before it changed
   * format.
   */
  public void requireNoLog(Collection<Claim> claims) throws SQLException {
    List<Claim> all = List.copyOf(claims);
    List<SQLException> refusals =
        Queries.list(
            connection,
            """
            SELECT n, log
            FROM unnest(?::text[], ?::text[]) WITH ORDINALITY c(name, server, n)
            JOIN tailrace.owned_tables ON relation = to_regclass(name) WHERE log <> server LIMIT 1
            """,
            row -> filledByLog(all.get(row.getInt(1) - 1), row.getString(2)),
            all.stream().map(claim -> claim.table().quoted()).toArray(String[]::new),
            all.stream().map(claim -> claim.origin().server()).toArray(String[]::new));
    if (!refusals.isEmpty()) {
      throw refusals.get(0);
    }
  }

  private void requireNoOwnRows(Claim claim, TableFacts table) throws SQLException {
    if (!takesOver
        && !isInherited(claim.origin())
        && Queries.holds(connection, "SELECT true FROM " + table.only() + " LIMIT 1")) {
      throw new SQLException(
          "The table %s has rows that did not come from %s, and is left untouched. Rename or empty it, or use schema.mapping, then restart the task. To have events overwrite, delete and truncate those rows, set on.existing.rows=replace."
              .formatted(claim.table(), claim.origin()));
    }
  }

  /** Whether the table's events were applied before the target kept claims, and not since. */
  private boolean isInherited(EventOrigin origin) throws SQLException {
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

  private List<EventOrigin> owners(EventTableName table) throws SQLException {
    return Queries.list(
        connection,
        "SELECT topic, server, database, source_schema, source_table, asked_schema, asked_name, routed"
            + " FROM tailrace.event_tables"
            + OF_TABLE
            + " AND relation = to_regclass(?)",
        row ->
            new EventOrigin(
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getString(5),
                new EventTableName(row.getString(6), row.getString(7)),
                row.getBoolean(8)),
        table.schema(),
        table.name(),
        table.quoted());
  }

  /** A log takes the same lock before it claims a table. */
  private void lock(EventTableName table) throws SQLException {
    Queries.execute(
        connection,
        "SELECT pg_advisory_xact_lock(hashtext('tailrace'), hashtext(?))",
        table.quoted());
  }

  private static SQLException collision(Claim claim, EventOrigin owner) {
    return new SQLException(
        ("The table %s holds the rows of %s, so it cannot take those of %s. Keep them apart with a"
                + " RegexRouter on the sink, schema.mapping or name.case=preserve; to merge them,"
                + " route both to this table. If the second has replaced the first, set"
                + " on.existing.rows=replace and run: DELETE FROM tailrace.event_tables WHERE topic = %s")
            .formatted(claim.table(), owner, claim.origin(), Quote.literal(owner.topic())));
  }

  private static SQLException filledByLog(Claim claim, String log) {
    return new SQLException(
        ("The table %s belongs to the log %s, so it cannot take the rows of %s. Keep them apart with"
                + " a RegexRouter on the sink, or schema.mapping. If no sink reads that log any more,"
                + " set on.existing.rows=replace and run: DELETE FROM tailrace.owned_tables WHERE log = %s")
            .formatted(claim.table(), log, claim.origin(), Quote.literal(log)));
  }
}
