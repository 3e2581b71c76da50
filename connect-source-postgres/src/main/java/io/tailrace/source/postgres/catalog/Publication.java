package io.tailrace.source.postgres.catalog;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.source.postgres.catalog.CatalogSettings.Keyless;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a connector's own publication equal to its selection. It never makes the application wait
 * for more than a moment: a table that is busy is left for the next time.
 */
final class Publication {
  private static final Logger LOG = LoggerFactory.getLogger(Publication.class);
  private static final int BATCH = 100;

  /** Earlier minor releases can lose the changes of a writer that was open when a table entered. */
  private static final String NEEDS_WRITERS_GONE =
      """
      SELECT v < 150013 OR v BETWEEN 160000 AND 160008 OR v BETWEEN 170000 AND 170004
      FROM CAST(current_setting('server_version_num') AS int) v
      """;

  /** The event trigger knows this very text, and does not describe the table for it. */
  private static final String SET_IDENTITY =
      "ALTER TABLE ONLY %s REPLICA IDENTITY %s /* tailrace */";

  private final CatalogSettings settings;
  private final String quoted;
  private String waitingFor = "";

  /** A publication's options, and whether the role may change it. */
  record Options(
      boolean owned, boolean complete, boolean viaRoot, boolean listed, boolean lacksGenerated) {}

  Publication(CatalogSettings settings) {
    this.settings = settings;
    this.quoted = Quote.name(settings.publication());
  }

  static Optional<Options> options(Connection connection, String name) throws SQLException {
    String sql =
        """
        SELECT json_build_object('owned', pg_has_role(pubowner, 'USAGE'),
          'complete', pubinsert AND pubupdate AND pubdelete AND pubtruncate, 'viaRoot', pubviaroot,
          'listed', NOT puballtables AND NOT EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = p.oid),
          'lacksGenerated', to_json(p) ->> 'pubgencols' = 'n')
        FROM pg_publication p WHERE pubname = ?
        """;
    return Sql.json(connection, Options.class, sql, name).stream().findAny();
  }

  void create(Connection connection) throws SQLException {
    if (!settings.managed()) {
      return;
    }
    if (options(connection, settings.publication()).isEmpty()) {
      Sql.execute(connection, "CREATE PUBLICATION " + quoted);
      LOG.info("Created the publication {}", settings.publication());
    }
    // Without this, PostgreSQL 18 refuses updates of a table with FULL and a generated column.
    if (options(connection, settings.publication()).filter(Options::lacksGenerated).isPresent()) {
      alter(connection, "SET (publish_generated_columns = stored)");
    }
  }

  /** Returns whether nothing is left to do. */
  boolean synchronise(Connection connection) throws SQLException {
    if (!settings.managed()) {
      return true;
    }
    List<Item> due =
        Item.all(connection).stream().filter(Item::isTable).filter(this::isDue).toList();
    List<Item> left = new ArrayList<>();
    for (List<Item> batch : Sql.batches(due, BATCH)) {
      if (batch.size() == 1 || !change(connection, batch)) {
        for (Item table : batch) {
          if (!change(connection, List.of(table))) {
            left.add(table);
          }
        }
      }
    }
    if (!left.isEmpty() && !Item.names(left).equals(waitingFor)) {
      LOG.info("The publication will be brought up to date when {} is free", Item.names(left));
    }
    waitingFor = Item.names(left);
    return left.isEmpty();
  }

  /** Whether the table's rows can be identified, if need be after a change that is allowed. */
  static boolean canIdentify(Standing table, Keyless keyless) {
    return table.need() == null
        || table.need() == Standing.Need.DEFAULT
        || (table.need() == Standing.Need.FULL && keyless == Keyless.IDENTITY_FULL);
  }

  private boolean isWanted(Item table) {
    Standing standing = table.standing();
    return standing.isSelected(settings.selection())
        && canIdentify(standing, settings.keyless())
        && (table.rights().owned() || (isPublished(table) && standing.need() == null));
  }

  private boolean isPublished(Item table) {
    return table.standing().entry(settings.publication()).isPresent();
  }

  private boolean isDue(Item table) {
    return isWanted(table)
        ? !isPublished(table) || table.standing().need() != null
        : isPublished(table);
  }

  private boolean change(Connection connection, List<Item> tables) throws SQLException {
    try {
      return Sql.transaction(connection, () -> lockAndChange(connection, tables));
    } catch (SQLException e) {
      // Busy, or dropped or renamed meanwhile.
      if (SqlStates.is(e, "55P03", "40P01", "42P01", "3F000", "42704", "42710")) {
        LOG.debug("Left the publication of {} for later", tables.get(0).label(), e);
        return false;
      }
      throw e;
    }
  }

  private boolean lockAndChange(Connection connection, List<Item> tables) throws SQLException {
    // This lock holds up no reader or writer. Autovacuum gives way to it after a second.
    Sql.execute(connection, "SET LOCAL lock_timeout = '1500ms'");
    List<Item> owned = tables.stream().filter(table -> table.rights().owned()).toList();
    if (!owned.isEmpty()) {
      String mode = " IN SHARE UPDATE EXCLUSIVE MODE" + (tables.size() > 1 ? " NOWAIT" : "");
      Sql.execute(connection, "LOCK TABLE " + only(owned) + mode);
    }
    Sql.execute(connection, "SET LOCAL lock_timeout = '200ms'");
    String turn =
        "SELECT pg_try_advisory_xact_lock(1953653091, oid::int)"
            + " FROM pg_publication WHERE pubname = ?";
    if (!Queries.holds(connection, turn, settings.publication())) {
      return false;
    }
    List<Item> added = new ArrayList<>();
    List<Item> dropped = new ArrayList<>();
    for (Item table : Item.relations(connection, tables.stream().map(Item::id).toList())) {
      Standing.Need need = table.standing().need();
      if (isWanted(table) && need != null) {
        Sql.execute(connection, SET_IDENTITY.formatted(table.quoted(), need));
        LOG.info("Setting REPLICA IDENTITY {} on {}, to identify its rows", need, table.label());
      }
      if (isWanted(table) != isPublished(table)) {
        (isWanted(table) ? added : dropped).add(table);
      }
    }
    if (!added.isEmpty()) {
      if (Queries.holds(connection, NEEDS_WRITERS_GONE)) {
        Sql.execute(connection, "LOCK TABLE " + only(added) + " IN SHARE ROW EXCLUSIVE MODE");
      }
      alter(connection, "ADD TABLE " + only(added));
    }
    if (!dropped.isEmpty()) {
      alter(connection, "DROP TABLE " + only(dropped));
    }
    return true;
  }

  private void alter(Connection connection, String change) throws SQLException {
    Sql.execute(connection, "ALTER PUBLICATION " + quoted + ' ' + change);
  }

  private static String only(List<Item> tables) {
    return tables.stream().map(table -> "ONLY " + table.quoted()).collect(Collectors.joining(", "));
  }
}
