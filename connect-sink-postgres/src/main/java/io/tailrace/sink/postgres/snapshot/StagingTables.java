package io.tailrace.sink.postgres.snapshot;

import io.tailrace.core.model.Table;
import io.tailrace.sink.postgres.schema.SchemaComponents;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.table.TargetTable;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;

/** The tables in the schema {@code tailrace} that snapshots are loaded into. */
public final class StagingTables {
  private final TargetSchema schema;
  private final SchemaComponents parts;
  private final SchemaGraph graph;
  final StagingIndexes indexes;

  public StagingTables(TargetSchema schema) {
    this.schema = schema;
    this.parts = schema.components();
    this.graph = parts.graph;
    this.indexes = new StagingIndexes(graph, parts.ddl);
  }

  /** Where the rows of a table's snapshot go. */
  public TargetTable target(String table) throws SQLException {
    return parts.ddl.functions().target(of(table));
  }

  /** Makes an empty staging table in the table's shape. */
  public void begin(Table table) throws SQLException {
    Item shape = parts.translator.stagingTable(table);
    drop(table.id());
    Node staging = graph.node(ItemIds.staging(table.id()));
    graph.want(staging, shape.movedTo(null, parts.store.privateName("copy", table.id())));
    parts.ddl.functions().retryFunctions(staging);
    parts.reconciler.provideFor(staging, "table " + table.label());
    graph.place(staging, graph.names().destination(staging).orElseThrow());
    try {
      parts.tables.create(staging);
    } catch (SchemaException e) {
      throw TableFailures.of(graph, staging, e.about("table " + table.label()));
    }
    parts.tables.foresee(graph.node(table.id()));
    parts.reconciler.run();
  }

  /** Builds the index on the key, by which the backfill finds its rows, unless it is there. */
  public void indexKey(String table) throws SQLException {
    Node staging = of(table);
    for (String statement : indexes.forKey(graph.node(table), staging)) {
      parts.ddl.run(staging, statement);
    }
    // Another session may have built indexes.
    schema.changed(staging);
  }

  /** The bytes that the loaded rows take. */
  public long size(List<String> tables) throws SQLException {
    StringJoiner oids = new StringJoiner(", ", "unnest(ARRAY[", "]) t");
    for (String table : tables) {
      oids.add(Probes.oid(of(table).where()));
    }
    String sum = "SELECT coalesce(sum(pg_table_size(t)), 0) FROM " + oids;
    return Long.parseLong(parts.ddl.catalog().rows(sum).get(0).get(0));
  }

  public void reshape(Table table) throws SQLException {
    schema.changed(giveShape(table));
    parts.reconciler.run();
  }

  public void discard(String table) throws SQLException {
    drop(table);
    parts.reconciler.run();
  }

  Node of(String table) throws SchemaException {
    Node staging = graph.find(ItemIds.staging(table));
    if (staging == null || staging.applied == null) {
      throw new SchemaException(
          graph.names().label(graph.node(table)), "no copy of it has begun. Have it copied again.");
    }
    return staging;
  }

  Node giveShape(Table table) throws SQLException {
    Item shape = parts.translator.stagingTable(table);
    Node staging = of(table.id());
    if (!shape.members().key().equals(staging.want().members().key())) {
      indexes.dropKey(staging);
    }
    graph.want(staging, shape.movedTo(null, staging.want().name()));
    parts.reconciler.provideFor(staging, "table " + table.label());
    return staging;
  }

  void drop(String table) throws SQLException {
    Node staging = graph.find(ItemIds.staging(table));
    if (staging != null) {
      graph.want(staging, null);
      parts.teardown.undo(staging);
    }
  }
}
