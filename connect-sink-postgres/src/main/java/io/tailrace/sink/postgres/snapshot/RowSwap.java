package io.tailrace.sink.postgres.snapshot;

import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives tables that have their wanted shape the rows of their staging tables. It deletes and
 * inserts those that differ, so that views, grants and readers' database snapshots stay whole.
 */
final class RowSwap {
  private final TargetSchema schema;
  private final DdlExecutor ddl;
  private final String position;

  /** Routed partitions share a destination, which is read once however many they are. */
  private final Map<Place, List<StagedRows>> byDestination = new LinkedHashMap<>();

  /**
   * @param position with soft deletes, marks the rows that the snapshots lack
   */
  RowSwap(TargetSchema schema, StagingTables staging, List<Node> tables, String position)
      throws SQLException {
    this.schema = schema;
    this.ddl = schema.components().ddl;
    this.position = position;
    for (Node table : tables) {
      StagedRows rows = StagedRows.of(schema.components(), table, staging.of(table.id));
      byDestination.computeIfAbsent(rows.destination(), first -> new ArrayList<>()).add(rows);
    }
  }

  /** For another session, in one transaction. They leave the staging tables as they are. */
  List<String> statements() throws SQLException {
    List<String> statements = new ArrayList<>();
    for (List<StagedRows> parts : byDestination.values()) {
      statements.add(difference(parts).write());
    }
    return statements;
  }

  /**
   * Does it on the log's session, and may use the staging tables up.
   *
   * @param fallback takes the rows that their table refuses as a whole
   */
  void run(RowWriter fallback) throws SQLException {
    for (List<StagedRows> parts : byDestination.values()) {
      List<Node> tables = parts.stream().map(StagedRows::table).toList();
      StagedDifference difference = difference(parts);
      if (ddl.attempt(() -> ddl.write(tables, difference.write())).isEmpty()) {
        continue;
      }
      // Rows cannot be compared if a column's type refuses a staged value.
      if (ddl.attempt(() -> ddl.write(tables, difference.prune())).isPresent()) {
        for (Node table : tables) {
          ddl.write(table, schema.emptying(table, position));
        }
      }
      for (StagedRows rows : parts) {
        insert(rows, fallback);
      }
    }
  }

  private StagedDifference difference(List<StagedRows> parts) throws SQLException {
    String rows = ddl.catalog().ownRows(parts.get(0).destination());
    return new StagedDifference(rows, parts, schema.options().softDeletes(), position);
  }

  /** Inserts all rows at once, or else without the source's own constraints, or else one by one. */
  private void insert(StagedRows rows, RowWriter fallback) throws SQLException {
    DdlExecutor.Work insert = () -> ddl.write(rows.table(), rows.insertion());
    Optional<SchemaException> failure = ddl.attempt(insert);
    if (failure.isPresent()
        && schema.components().lifter.makeWayForRows(rows.table(), failure.get())) {
      failure = ddl.attempt(insert);
    }
    if (failure.isPresent()) {
      rows.transfer(fallback);
    }
  }
}
