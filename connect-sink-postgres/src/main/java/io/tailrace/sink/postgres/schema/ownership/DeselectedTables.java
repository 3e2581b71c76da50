package io.tailrace.sink.postgres.schema.ownership;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Description.Dropped;
import io.tailrace.core.model.Description.Dropped.Keep;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps a table that the source drops after it has left the selection. The graph forgets that the
 * target has it, so that the drop finds nothing to take down.
 */
public record DeselectedTables(SchemaGraph graph, DdlExecutor ddl, TableOwnership ownership) {
  /** Precedes the intake of these descriptions. */
  public void spareUnselected(List<Description> descriptions) throws SQLException {
    Set<String> going = new HashSet<>();
    Map<Node, Keep> kept = new LinkedHashMap<>();
    for (Description description : descriptions) {
      if (description instanceof Dropped drop) {
        going.add(drop.id());
        Node table = graph.find(drop.id());
        if (drop.keep() != null && table != null && isInPlace(table)) {
          kept.put(table, drop.keep());
        }
      }
    }
    List<Node> staying =
        kept.keySet().stream().filter(it -> it.holdsRows() || staysWhole(it, kept)).toList();
    staying.forEach(table -> going.remove(table.id));
    for (Node table : staying) {
      spare(table, kept.get(table) == Keep.FOR_GOOD, going);
    }
  }

  /** Whether the target has it as a table, and no successor has pushed it aside. */
  private static boolean isInPlace(Node table) {
    return table.applied != null
        && table.is(Kind.TABLE)
        && table.where().name().equals(table.have().name());
  }

  /** Whether a partitioned table has partitions, and all become the user's. */
  private boolean staysWhole(Node table, Map<Node, Keep> kept) {
    Set<Node> family = graph.attached(table);
    return family.stream().anyMatch(Node::holdsRows)
        && family.stream().allMatch(member -> kept.get(member) == Keep.FOR_GOOD);
  }

  private void spare(Node table, boolean forGood, Set<String> going) throws SQLException {
    for (Node link : graph.linksUp(table)) {
      // A parent that goes would take it along.
      if (link.applied != null && link.have().uses().stream().anyMatch(going::contains)) {
        ddl.change(link, link.have().statements().drop());
        graph.forget(link);
      }
    }
    if (forGood) {
      ownership.remove(table, table.where());
    } else {
      LeftoverRegistry.keep(graph, table);
    }
    graph.appliedParts(table).forEach(graph::forget);
    graph.forget(table);
  }
}
