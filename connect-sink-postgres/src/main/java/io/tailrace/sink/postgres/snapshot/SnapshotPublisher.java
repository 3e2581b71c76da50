package io.tailrace.sink.postgres.snapshot;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.ConstraintDetails;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.schema.SchemaComponents;
import io.tailrace.sink.postgres.schema.TargetSchema;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.safety.PartitionRouting;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Ends snapshots. A staging table becomes the table if the target has none yet; otherwise a {@link
 * RowSwap} moves its rows.
 */
public final class SnapshotPublisher {
  private final TargetSchema schema;
  private final SchemaComponents parts;
  private final SchemaGraph graph;
  private final StagingTables staging;
  private final RowWriter fallback;

  /**
   * @param fallback takes the staged rows if their table refuses them as a whole
   */
  public SnapshotPublisher(TargetSchema schema, StagingTables staging, RowWriter fallback) {
    this.schema = schema;
    this.parts = schema.components();
    this.graph = parts.graph;
    this.staging = staging;
    this.fallback = fallback;
  }

  /**
   * Gives the tables these descriptions and their staged rows, and makes them live.
   *
   * @param position with soft deletes, marks the rows that the snapshots lack
   * @param filled the ids of the tables that have those rows already
   */
  public void publish(List<Table> descriptions, String position, Set<String> filled)
      throws SQLException {
    parts.translator.take(descriptions, false);
    List<Node> tables = new ArrayList<>();
    for (Table table : descriptions) {
      staging.giveShape(table);
      tables.add(schema.described(table.id()));
    }
    forgetDropped(tables.stream().filter(table -> !filled.contains(table.id)).toList());
    Map<Node, List<String>> proofs = replaceRows(tables, position, filled);
    // The indexes and constraints that waited for the rows.
    parts.lifter.retryAfterSnapshot(tables);
    parts.reconciler.run();
    for (Map.Entry<Node, List<String>> proof : proofs.entrySet()) {
      staging.checks.drop(proof.getKey(), proof.getValue());
    }
    parts.obstacles.requireNone(tables);
    for (Node table : tables) {
      parts.letters.beforeWriting(table);
    }
    parts.retries.review(Set.copyOf(tables));
  }

  /** A snapshot brings back the indexes and the like that somebody has dropped on the target. */
  void forgetDropped(List<Node> tables) throws SQLException {
    if (schema.options().mode() != DdlMode.NONE) {
      parts.missing.forgetAround(tables);
    }
  }

  /** Makes all that a table needs, and fails if it could not hold the source's values. */
  void provideFor(Node table) throws SQLException {
    parts.reconciler.provideFor(table, graph.names().label(table));
    parts.ddl.functions().requireSameValues(table);
  }

  /** Whether nothing that a table's rows are made of is about to change. */
  boolean keepsItsShape(Node table) throws SQLException {
    for (Node member : graph.ancestry(table)) {
      parts.columns.forgetMissing(member);
    }
    return SchemaGraph.reach(List.copyOf(graph.ancestry(table)), node -> graph.needs(node).stream())
        .stream()
        .allMatch(Node::settled);
  }

  /**
   * The old rows go before a table gets a new shape, and the new ones come after.
   *
   * @return the checks that the new tables still have from their staging tables
   */
  private Map<Node, List<String>> replaceRows(
      List<Node> tables, String position, Set<String> filled) throws SQLException {
    List<Node> swapped = new ArrayList<>();
    Map<Node, List<String>> proofs = new LinkedHashMap<>();
    Set<Node> family = new HashSet<>();
    parts.routing.requireWholeFamilies(tables);
    for (Node table : tables) {
      provideFor(table);
      if (filled.contains(table.id)) {
        staging.drop(table.id);
      } else if (parts.tables.takeOver(table)) {
        clear(table);
        swapped.add(table);
      } else if (isRouted(table)) {
        parts.tables.create(table);
        parts.tables.setNotNull(table);
        swapped.add(table);
      } else {
        proofs.put(table, promote(table));
      }
      family.addAll(graph.ancestry(table));
    }
    for (Node table : tables) {
      table.live = true;
      graph.touch(table);
      graph.wake(table.id);
    }
    detachStaleMembers(family);
    liftUnvalidatedChecks(family);
    family.forEach(graph::revisit);
    parts.reconciler.run(Kind.COPY, family);
    fill(swapped.stream().filter(table -> !isRouted(table)).toList(), position);
    if (tables.stream().anyMatch(SnapshotPublisher::isRouted)) {
      // Rows can be routed only once every partition is attached.
      family.forEach(table -> graph.linksUp(table).forEach(graph::revisit));
      parts.reconciler.run(Kind.LINK, Set.of());
      liftUnvalidatedChecks(family);
      fill(swapped.stream().filter(SnapshotPublisher::isRouted).toList(), position);
    }
    return proofs;
  }

  /**
   * Removes the old rows if they might refuse what is done to the table before it is filled. With
   * soft deletes they stay, since those that the snapshot lacks become tombstones.
   */
  private void clear(Node table) throws SQLException {
    boolean inTheWay = !keepsItsShape(table) || (isRouted(table) && awaitsParts(table));
    // If it is about to be attached, its tombstones belong to other partitions here.
    if (schema.options().softDeletes()
        ? isRouted(table) && parts.ddl.manages(table) && parts.routing.root(table).isEmpty()
        : inTheWay) {
      parts.ddl.write(table, "DELETE FROM " + parts.ddl.catalog().ownRows(table.where()));
    }
  }

  /** A routed family gets its links, and all that comes before those, ahead of its rows. */
  private boolean awaitsParts(Node table) {
    return graph.ancestry(table).stream()
        .flatMap(member -> graph.wanters(member).stream())
        .anyMatch(part -> !part.settled() && part.want().kind().compareTo(Kind.LINK) <= 0);
  }

  private void fill(List<Node> tables, String position) throws SQLException {
    new RowSwap(schema, staging, tables, position).run(fallback);
    for (Node table : tables) {
      staging.drop(table.id);
    }
  }

  private List<String> promote(Node table) throws SQLException {
    Node loaded = staging.of(table.id);
    String name = loaded.where().name();
    parts.tables.promote(loaded, table);
    graph.want(loaded, null);
    graph.forget(loaded);
    parts.tables.setNotNull(table);
    staging.indexes.adopt(table, name);
    return staging.checks.adopt(table, name);
  }

  static boolean isRouted(Node table) {
    return PartitionRouting.rootId(table).isPresent();
  }

  /**
   * A partition family changes shape as one, so a member whose rows cannot follow yet is detached.
   */
  private void detachStaleMembers(Set<Node> family) throws SQLException {
    for (Node member : family) {
      if (member.applied == null || member.wanted == null || member.settled()) {
        continue;
      }
      for (Node link : parts.teardown.staleLinks(member)) {
        parts.teardown.undo(link);
      }
    }
  }

  /** The source may have rows that break these, so they are added again after the rows. */
  private void liftUnvalidatedChecks(Set<Node> family) throws SQLException {
    for (Node member : family) {
      for (Node part : graph.users(member)) {
        if (part.is(Kind.CONSTRAINT)
            && part.details() instanceof ConstraintDetails check
            && (!check.valid() || part.violation != null)) {
          parts.teardown.undo(part);
        }
      }
      for (Node part : graph.wanters(member)) {
        if (part.applied == null
            && member.applied != null
            && parts.ddl.manages(member)
            && part.is(Kind.CONSTRAINT)
            && part.details() instanceof ConstraintDetails check
            && !check.valid()) {
          dropOnceInherited(member, part.want().name());
        }
      }
    }
  }

  /** A detached partition keeps its parent's checks, before the graph has them as its own. */
  private void dropOnceInherited(Node table, String check) throws SQLException {
    String own =
        "SELECT FROM pg_constraint WHERE conrelid = %s AND conname = %s AND contype = 'c' AND coninhcount = 0 AND NOT convalidated"
            .formatted(Probes.oid(table.where()), Quote.literal(check));
    if (!parts.ddl.catalog().rows(own).isEmpty()) {
      parts.ddl.run(
          table, "ALTER TABLE " + table.where().sql() + " DROP CONSTRAINT " + Quote.name(check));
    }
  }
}
