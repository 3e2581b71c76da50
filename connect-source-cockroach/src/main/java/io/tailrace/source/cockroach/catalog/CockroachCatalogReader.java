package io.tailrace.source.cockroach.catalog;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Position;
import io.tailrace.core.runtime.Pool;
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
import org.jspecify.annotations.Nullable;

/**
 * Takes catalog snapshots, each in one transaction. A table is inspected only when its summary is
 * new, so a read that finds no change costs the same few queries for any number of tables. Safe for
 * any thread. The collections of a snapshot are the caller's own.
 */
public final class CockroachCatalogReader {
  private final CockroachServer server;
  private final Selection selection;
  private volatile Map<TableSummary, CockroachTable> inspected = Map.of();

  public CockroachCatalogReader(CockroachServer server, Selection selection) {
    this.server = server;
    this.selection = selection;
  }

  /** The present catalog, which may trail the tables if the server caches it. */
  public CockroachCatalog now() throws SQLException {
    return read(null, selection.matches()::observeAll);
  }

  /** The latest catalog that is sure to show the tables as they were at its time. */
  public CockroachCatalog latest() throws SQLException {
    if (server.catalogLag().isZero()) {
      return now();
    }
    Position now = server.connections().use(CockroachServer::clock);
    Position cached = Position.clock(now.major() - server.catalogLag().toNanos(), 0);
    return read(cached, selection.matches()::observeAll);
  }

  /**
   * The catalog at a past time, if the server can tell: it may answer with the present one. So the
   * answer counts only where something else, such as a fingerprint, confirms it.
   */
  public CockroachCatalog probablyAt(Position time) throws SQLException {
    return read(time, selection.matches()::observe);
  }

  private CockroachCatalog read(@Nullable Position asOf, Consumer<List<SourceRelation>> observer)
      throws SQLException {
    String begin = asOf == null ? "BEGIN" : "BEGIN AS OF SYSTEM TIME '" + asOf + "'";
    Pool.Work<Connection, CockroachCatalog> transaction =
        connection -> {
          Queries.execute(connection, begin);
          Position time = asOf == null ? CockroachServer.clock(connection) : asOf;
          String database = CockroachServer.databaseId(connection);
          List<TableSummary> summaries = TableSummary.readAll(connection);
          observer.accept(summaries.stream().map(TableSummary::relation).toList());
          CockroachCatalog catalog = select(connection, time, database, summaries);
          Queries.execute(connection, "COMMIT");
          return catalog;
        };
    return server.connections().use(transaction);
  }

  private CockroachCatalog select(
      Connection connection, Position time, String database, List<TableSummary> summaries)
      throws SQLException {
    Map<TableSummary, CockroachTable> accepted = new HashMap<>();
    Map<String, CockroachTable> tables = new LinkedHashMap<>();
    Map<String, BrokenTable> broken = new LinkedHashMap<>();
    Map<String, CockroachTable> byFeedName = new HashMap<>();
    Set<String> existing = new HashSet<>();
    for (TableSummary summary : summaries) {
      existing.add(summary.id());
      if (!selection.hasTable(summary.id(), summary.schema(), summary.name())) {
        continue;
      }
      try {
        CockroachTable table = inspected.get(summary);
        if (table == null) {
          table = new TableInspector(connection, summary, selection).describe(server);
        }
        accepted.put(summary, table);
        CockroachTable twin = byFeedName.putIfAbsent(table.feedName(), table);
        if (twin != null) {
          throw new BrokenTableException(
              "A changefeed cannot tell the tables %s and %s apart. Rename or exclude one of them."
                  .formatted(twin.quotedName(), table.quotedName()));
        }
        tables.put(table.id(), table);
      } catch (BrokenTableException e) {
        broken.put(summary.id(), new BrokenTable(summary.schema(), summary.name(), e.getMessage()));
      }
    }
    inspected = accepted;
    return new CockroachCatalog(time, database, tables, broken, existing);
  }
}
