package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.model.Position;
import io.tailrace.core.selection.Selection;
import io.tailrace.core.selection.SourceRelation;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Reads the catalog in one transaction. A table is inspected only when its listing is new, so a
 * read that finds no change costs the same few queries for any number of tables. After a failure
 * the connection is in no known state. Safe for several threads, each with its own connection.
 */
public final class CockroachCatalogReader {
  private final Selection selection;
  private final String user;
  private volatile Map<TableSummary, CockroachTable> inspected = Map.of();

  public CockroachCatalogReader(Selection selection, String user) {
    this.selection = selection;
    this.user = user;
  }

  /** The cluster's present time, or that of the open transaction. */
  public static Position clock(Connection connection) throws SQLException {
    return Position.parse(
        Queries.texts(connection, "SELECT cluster_logical_timestamp()::STRING").get(0));
  }

  /** The id of the database that has the connection's name; empty if none has. */
  public static String databaseId(Connection connection) throws SQLException {
    String query =
        "SELECT oid::INT8 FROM pg_catalog.pg_database WHERE datname = current_database()";
    return String.join("", Queries.texts(connection, query));
  }

  public CockroachCatalog now(Connection connection) throws SQLException {
    Queries.execute(connection, "BEGIN");
    return read(connection, clock(connection), selection.matches()::observeAll);
  }

  /**
   * The catalog at a past time, if the server can tell: it may answer with the present one. So the
   * answer counts only where something else, such as a fingerprint, confirms it.
   */
  public CockroachCatalog probablyAt(Connection connection, Position time) throws SQLException {
    beginAt(connection, time);
    return read(connection, time, selection.matches()::observe);
  }

  /** Stands in for {@link #now} where the present catalog may be stale. */
  public CockroachCatalog lately(Connection connection, Position time) throws SQLException {
    beginAt(connection, time);
    return read(connection, time, selection.matches()::observeAll);
  }

  private static void beginAt(Connection connection, Position time) throws SQLException {
    Queries.execute(connection, "BEGIN AS OF SYSTEM TIME '" + time + "'");
  }

  private CockroachCatalog read(
      Connection connection, Position time, Consumer<List<SourceRelation>> observer)
      throws SQLException {
    String database = databaseId(connection);
    Map<TableSummary, CockroachTable> accepted = new HashMap<>();
    Map<String, CockroachTable> tables = new LinkedHashMap<>();
    Map<String, BrokenTable> refusals = new LinkedHashMap<>();
    Map<String, CockroachTable> byFeedName = new HashMap<>();
    Set<String> existing = new HashSet<>();
    List<TableSummary> listings = TableSummary.readAll(connection);
    observer.accept(listings.stream().map(TableSummary::relation).toList());
    for (TableSummary summary : listings) {
      existing.add(summary.id());
      if (selection.hasTable(summary.id(), summary.schema(), summary.name())) {
        try {
          CockroachTable table = inspected.get(summary);
          if (table == null) {
            table = new TableInspector(connection, summary, selection).describe(user);
          }
          accepted.put(summary, table);
          CockroachTable twin = byFeedName.putIfAbsent(table.feedName(), table);
          if (twin != null) {
            throw new TableInspector.Refusal(
                "A changefeed cannot tell the tables %s and %s apart. Rename or exclude one of them."
                    .formatted(twin.quotedName(), table.quotedName()));
          }
          tables.put(table.id(), table);
        } catch (TableInspector.Refusal refusal) {
          refusals.put(
              summary.id(),
              new BrokenTable(
                  summary.schema(), summary.name(), String.valueOf(refusal.getMessage())));
        }
      }
    }
    Queries.execute(connection, "COMMIT");
    inspected = accepted;
    return new CockroachCatalog(time, database, tables, refusals, existing);
  }
}
