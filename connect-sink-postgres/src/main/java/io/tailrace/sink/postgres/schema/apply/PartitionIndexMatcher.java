package io.tailrace.sink.postgres.schema.apply;

import static java.util.Objects.requireNonNull;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.postgres.description.IndexDetails.Role;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.plan.RenamePlanner;
import io.tailrace.sink.postgres.schema.translate.IndexOptions;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Each index of a parent takes the oldest of a partition's that fits, and no command detaches it
 * again. Where several fit, the target's may take another than the source's did, and a drop would
 * then take the wrong one along.
 *
 * @param rebuilt the indexes that were built anew for their parents' sake, which happens once
 */
public record PartitionIndexMatcher(
    SchemaGraph graph, DdlExecutor ddl, Teardown teardown, Set<Node> rebuilt) {
  private static final String TAKEN =
      """
      SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid
      WHERE indrelid = %s AND (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid) = %s""";

  /**
   * A parent's plain unique index would take a constraint's that is older than the one meant for
   * it. So such constraints are dropped, to be made again. Returns whether there were any.
   */
  public boolean dropShadowingKeys(Node link) throws SQLException {
    Node partition = graph.owner(link);
    List<Node> indexes = indexes(partition);
    List<List<Integer>> plain =
        indexes.stream()
            .map(PartitionIndexMatcher::details)
            .filter(index -> index.role() == Role.UNIQUE_INDEX && index.parent() != null)
            .map(IndexDetails::columns)
            .toList();
    List<Node> keys =
        indexes.stream()
            .filter(
                it -> it.have().kind().tableConstraint() && plain.contains(details(it).columns()))
            .toList();
    teardown.undo(keys);
    // Each has taken one of every partition below along, and which one is the target's choice.
    for (Node table : keys.isEmpty() ? Set.<Node>of() : graph.attached(partition)) {
      for (Node index : indexes(table)) {
        if (index.applied != null && !ddl.catalog().any(index, Probes.index(table.id))) {
          teardown.undo(index);
        }
      }
    }
    return !keys.isEmpty();
  }

  /** If the parent's index has taken a twin of the one that it should have, the two swap names. */
  void align(Node link) throws SQLException {
    Node index = graph.owner(link);
    Node table = graph.owner(index);
    String parent = link.want().uses().get(0);
    List<String> taken =
        ddl.catalog().values(link, TAKEN.formatted(Probes.oid(table.id), Probes.oid(parent)));
    Optional<Node> twin =
        indexes(table).stream()
            .filter(it -> taken.contains(it.where().name()) && !parent.equals(details(it).parent()))
            .findAny();
    if (twin.isEmpty()) {
      return;
    }
    if (IndexOptions.areAllThatDiffers(graph, twin.get().have(), index.have())) {
      swap(index, twin.get(), table.where().schema());
    } else if (index.is(Kind.INDEX) && twin.get().is(Kind.INDEX) && canLeave(table)) {
      // They differ in their operator classes' options. The older becomes the newer.
      String isOlder =
          "SELECT WHERE %s::oid < %s::oid"
              .formatted(Probes.oid(index.id), Probes.oid(twin.get().id));
      Node older = ddl.catalog().any(link, isOlder) ? index : twin.get();
      if (rebuilt.add(older)) {
        teardown.undo(older);
      }
    }
  }

  /** Rows that refer to a partition's keep it from being detached. */
  private boolean canLeave(Node partition) {
    return graph.ancestry(partition).stream()
        .flatMap(table -> graph.users(table).stream())
        .noneMatch(user -> user.is(Kind.FOREIGN_KEY));
  }

  private void swap(Node one, Node other, String schema) throws SQLException {
    for (Node index : List.of(one, other)) {
      teardown.undo(graph.users(index));
      resetOptions(index);
    }
    String first = one.where().name();
    String second = other.where().name();
    ddl.execute(
        RenamePlanner.inOrder(
            one,
            Map.of(first, second, second, first),
            (from, to) ->
                "ALTER INDEX " + Quote.name(schema, from) + " RENAME TO " + Quote.name(to)));
  }

  private List<Node> indexes(Node table) {
    return graph.appliedParts(table).stream()
        .filter(it -> it.details() instanceof IndexDetails)
        .toList();
  }

  private static IndexDetails details(Node index) {
    return (IndexDetails) requireNonNull(index.details());
  }

  /** Also resets those that it was built with, whose items may not have had their turn yet. */
  private void resetOptions(Node index) throws SQLException {
    String options =
        "SELECT option_name FROM pg_class, pg_options_to_table(reloptions) WHERE relkind = 'i' AND oid = ";
    List<String> names = ddl.catalog().values(index, options + Probes.oid(index.id));
    if (!names.isEmpty()) {
      ddl.change(
          index, "ALTER INDEX " + Template.name(index.id) + " RESET (" + Quote.names(names) + ')');
    }
  }
}
