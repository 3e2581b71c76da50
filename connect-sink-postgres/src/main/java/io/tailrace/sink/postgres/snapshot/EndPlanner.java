package io.tailrace.sink.postgres.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.SequenceValue;
import io.tailrace.sink.postgres.schema.SchemaComponents;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Trait;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Works out the SQL by which another session can do the slow part of a snapshot's end. Whatever
 * needs the schema graph while it runs is left to the {@link SnapshotPublisher}.
 */
public final class EndPlanner {
  /** A table whose rows can be replaced without any effect on other tables. */
  private static final String FILLABLE =
      """
      SELECT oid FROM pg_class c WHERE oid = %s AND relkind = 'r' AND NOT relhasrules
        AND current_setting('session_replication_role') = 'replica'
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgenabled IN ('A', 'R'))""";

  private final TargetSchema schema;
  private final SchemaComponents parts;
  private final SchemaGraph graph;
  private final StagingTables staging;
  private final SnapshotPublisher publisher;

  /**
   * Work for another session.
   *
   * @param tables the ids of the tables whose end it prepares
   * @param transactions each is committed by itself
   * @param filled the oids of those that it gives their staged rows, by id
   */
  public record Plan(List<String> tables, List<String> transactions, Map<String, String> filled) {}

  public EndPlanner(TargetSchema schema, StagingTables staging, SnapshotPublisher publisher) {
    this.schema = schema;
    this.parts = schema.components();
    this.graph = parts.graph;
    this.staging = staging;
    this.publisher = publisher;
  }

  /**
   * Takes in the tables' descriptions, and returns whether their end may come later. That may be
   * inside a source transaction, where rows can break a deferrable constraint that is to be added.
   */
  public boolean mayDefer(List<Table> tables) throws SQLException {
    parts.translator.take(tables, false);
    for (Table table : tables) {
      Node node = graph.node(table.id());
      if (node.wanted == null
          || parts.obstacles.of(node).isPresent()
          || !isStagedAs(table)
          || graph.ancestry(node).stream().anyMatch(this::awaitsDeferrable)) {
        return false;
      }
    }
    return true;
  }

  /** Whether a description leaves all definitions as they are. Each snapshot repeats many. */
  public boolean definesNothing(Description description) {
    Node known = graph.find(description.id());
    return Details.of(description).orElse(null) instanceof SequenceValue
        || (known != null
            && known.source != null
            && Json.write(description).equals(Json.write(known.source)));
  }

  /**
   * The descriptions with which these ends were deferred. It fits the staging tables to them, which
   * matters if the sink's options have changed since.
   */
  public List<Table> restore(List<String> ids) throws SQLException {
    List<Table> tables = new ArrayList<>();
    for (String id : ids) {
      Table table = (Table) requireNonNull(schema.described(id).source);
      staging.giveShape(table);
      tables.add(table);
    }
    return tables;
  }

  /** Indexes the keys by which a backfill finds its rows, in the tables that have one to come. */
  public Plan forBackfill(List<String> ids, Predicate<String> hasBackfill) throws SQLException {
    List<String> transactions = new ArrayList<>();
    for (String id : ids.stream().filter(hasBackfill).toList()) {
      transactions.addAll(staging.indexes.forKey(graph.node(id), staging.of(id)));
    }
    return new Plan(ids, transactions, Map.of());
  }

  /**
   * For staging tables that hold a state of the source: indexes those that will become their
   * tables, and moves the rows of the others, all in one transaction.
   */
  public Plan forPublishing(List<String> ids, String position) throws SQLException {
    List<Node> tables =
        ids.stream().map(graph::node).filter(it -> !SnapshotPublisher.isRouted(it)).toList();
    publisher.forgetDropped(tables);
    List<String> transactions = new ArrayList<>();
    List<String> fill = new ArrayList<>(List.of("SET LOCAL session_replication_role = replica"));
    Map<String, String> filled = new HashMap<>();
    for (Node table : tables) {
      publisher.provideFor(table);
      if (table.applied == null && !isTaken(table)) {
        transactions.addAll(staging.indexes.forNewTable(table, staging.of(table.id)));
      } else if (parts.tables.takeOver(table) && keepsItsShape(table)) {
        Optional<String> oid = fillableOid(table);
        if (oid.isPresent()) {
          fill.addAll(filling(table, position));
          filled.put(table.id, oid.get());
        }
      }
    }
    if (!filled.isEmpty()) {
      transactions.add(String.join(";\n", fill));
    }
    return new Plan(ids, transactions, filled);
  }

  /** The tables that a plan has filled, less those that somebody has dropped or replaced since. */
  public Set<String> stillFilled(Plan done) throws SQLException {
    Set<String> ids = new HashSet<>();
    for (Map.Entry<String, String> filled : done.filled().entrySet()) {
      Node table = graph.node(filled.getKey());
      if (table.settled() && fillableOid(table).equals(Optional.of(filled.getValue()))) {
        ids.add(table.id);
      }
    }
    return ids;
  }

  private boolean isStagedAs(Table table) throws SQLException {
    Item shape = parts.translator.stagingTable(table);
    Item staged = staging.of(table.id()).want();
    return shape.sameAs(staged) && shape.members().key().equals(staged.members().key());
  }

  private boolean awaitsDeferrable(Node table) {
    return graph.wanters(table).stream()
        .filter(part -> !part.settled())
        .anyMatch(part -> part.want().has(Trait.DEFERRABLE));
  }

  private boolean isTaken(Node table) throws SQLException {
    Place place = graph.names().destination(table).orElseThrow();
    return parts.ddl.catalog().any("SELECT WHERE " + Probes.oid(place) + " IS NOT NULL");
  }

  private boolean keepsItsShape(Node table) throws SQLException {
    for (Node member : graph.ancestry(table)) {
      parts.columns.forgetMissing(member);
    }
    return graph.ancestry(table).stream().allMatch(Node::settled)
        && graph.needs(table).stream().allMatch(Node::settled);
  }

  /**
   * The log's session may rewrite translated oids at any commit, and alters the functions that rows
   * run around its own statements. Neither could share a table with another session.
   */
  private Optional<String> fillableOid(Node table) throws SQLException {
    if (parts.oids.translates(table)
        || parts.oids.translates(staging.of(table.id))
        || !parts.ddl.functions().around(table, "").isEmpty()) {
      return Optional.empty();
    }
    return parts.ddl.catalog().rows(FILLABLE.formatted(Probes.oid(table.where()))).stream()
        .map(row -> row.get(0))
        .findAny();
  }

  private List<String> filling(Node table, String position) throws SQLException {
    RowSwap swap = new RowSwap(schema, table, staging.of(table.id));
    List<String> statements = new ArrayList<>();
    if (schema.options().softDeletes()) {
      RowSwap.markMissing(List.of(swap), position, (unused, sql) -> statements.add(sql));
    } else {
      statements.add(schema.emptying(table, position));
    }
    statements.add(swap.insertion());
    return statements;
  }
}
