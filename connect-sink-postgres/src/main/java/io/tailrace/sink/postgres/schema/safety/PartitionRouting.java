package io.tailrace.sink.postgres.schema.safety;

import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.NodeNames;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.table.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Routes the rows of some partitions through a table above them, which the source names: see {@link
 * TableDetails#routingRoot}. The rows of each then lie all over the family, so only the whole can
 * be emptied or replaced, and none can leave it while the rest are live. The source sees to that by
 * a new snapshot of the family; wherever it could not, the family breaks here.
 */
public record PartitionRouting(SchemaGraph graph, DdlExecutor ddl, Naming naming) {
  private static final String OTHER_PARTITION =
      """
      SELECT t.relid FROM pg_partition_tree(%s) t WHERE isleaf AND NOT EXISTS (
        SELECT FROM pg_partition_ancestors(t.relid) a WHERE a.relid IN (VALUES %s)) LIMIT 1""";

  /** The id of the routing root that the source gives a table, partitioned or not. */
  public static Optional<String> rootId(Node table) {
    return table.details() instanceof TableDetails details
        ? Optional.ofNullable(details.routingRoot())
        : Optional.empty();
  }

  /** Where a table's rows go. */
  public TargetTable target(Node table) throws SQLException {
    TargetTable own = ddl.functions().target(table);
    return root(table).map(root -> own.through(root.schema(), root.name())).orElse(own);
  }

  /** Empty unless the target has the table under its root, as a user's own schema need not. */
  public Optional<Place> root(Node table) throws SQLException {
    Node root = describedRoot(table).orElse(null);
    if (root == null) {
      return Optional.empty();
    }
    Place place = place(root);
    String under =
        "SELECT FROM pg_partition_ancestors(%s) WHERE relid = %s"
            .formatted(Probes.oid(table.where()), Probes.oid(place));
    if (!ddl.catalog().any(under)) {
      return Optional.empty();
    }
    requireSameGeneration(root, table);
    return Optional.of(place);
  }

  /** Precedes the removal of all rows of these tables. */
  public void requireWholeFamilies(Collection<Node> tables) throws SQLException {
    Map<Node, List<Node>> families = new LinkedHashMap<>();
    for (Node table : tables) {
      describedRoot(table)
          .ifPresent(root -> families.computeIfAbsent(root, it -> new ArrayList<>()).add(table));
    }
    for (Map.Entry<Node, List<Node>> family : families.entrySet()) {
      requireWhole(place(family.getKey()), family.getValue());
    }
  }

  private Optional<Node> describedRoot(Node table) {
    return rootId(table).map(graph::find).filter(root -> root.source != null);
  }

  private void requireWhole(Place root, List<Node> members) throws SQLException {
    String given =
        members.stream()
            .map(member -> '(' + Probes.oid(place(member)) + ')')
            .collect(Collectors.joining(", "));
    List<List<String>> other =
        ddl.catalog().rows(OTHER_PARTITION.formatted(Probes.oid(root), given));
    if (!other.isEmpty() && ddl.catalog().any("SELECT FROM " + root.sql() + " LIMIT 1")) {
      throw TableException.broken(
          members.stream().map(member -> member.id).toList(),
          TableFailures.message(
              "table " + root.label(),
              ("its partition %s is not mirrored, and the target cannot tell that one's rows from"
                      + " the others', since rows lie in other partitions here than on the source."
                      + " Have it mirrored again, or give its rows up with TRUNCATE %s on the target;"
                      + " then run `tailrace resync` for the table.")
                  .formatted(other.get(0).get(0), root.sql())),
          null);
    }
  }

  /** Precedes taking these down, among which may be links that the source no longer has. */
  public static void requireNoLiveRelatives(SchemaGraph graph, List<Node> outdated)
      throws TableException {
    List<Node> roots =
        outdated.stream()
            .filter(node -> node.doomed() && node.is(Kind.LINK) && losesRows(graph, node))
            .flatMap(link -> graph.ancestry(graph.parent(link)).stream())
            .flatMap(table -> rootId(table).stream())
            .distinct()
            .map(graph::node)
            .toList();
    for (Node root : roots) {
      if (graph.attached(root).stream().anyMatch(table -> table.live && table.wanted != null)) {
        throw TableFailures.broken(
            graph,
            root,
            "it has lost a partition, which on the target holds rows of the others. Run `tailrace"
                + " resync` for the table, and for the partition if that was detached.");
      }
    }
  }

  private static boolean losesRows(SchemaGraph graph, Node link) {
    return graph.attached(graph.owner(link)).stream().anyMatch(Node::holdsRows);
  }

  /** A row gets the generated values of the partition that it lands in. */
  private void requireSameGeneration(Node root, Node table) throws TableException {
    if (!root.settled() || !table.settled()) {
      return;
    }
    NodeNames names = graph.names();
    for (Column column : table.want().columns()) {
      Column above = root.want().column(column.name()).orElse(null);
      if (above != null
          && !names
              .render(table, column.generation())
              .equals(names.render(root, above.generation()))) {
        throw TableFailures.broken(
            graph,
            root,
            ("its partition %s generates the column %s in its own way, and rows lie in other"
                    + " partitions here than on the source. Leave the table out with tables.exclude.")
                .formatted(table.where().label(), column.name()));
      }
    }
  }

  /** Where the target has a table, or would have it. */
  private Place place(Node table) {
    return table.place != null
        ? table.place
        : graph.names().sourceName(table.id).orElseThrow().mapped(naming);
  }
}
