package io.tailrace.sink.postgres.schema.apply;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Probes;
import java.sql.SQLException;
import java.util.List;

/**
 * A table that leaves its parent keeps the checks and foreign keys that it had from there, and the
 * source then describes them as its own. While the table waits for a copy they wait too, and their
 * renames and drops would pass the target's by. So those go, and are built after the copy.
 */
record InheritedConstraints(SchemaGraph graph, DdlExecutor ddl) {
  private static final String RULES =
      "SELECT conname FROM pg_constraint WHERE conrelid = %s AND contype IN ('c', 'f') AND %s";

  /** Runs what undoes a link. */
  void around(Node link, DdlExecutor.Work detach) throws SQLException {
    Node table = graph.owner(link);
    boolean waits =
        table.wanted != null
            && ddl.manages(table)
            && graph.subtree(table).stream().anyMatch(Node::stale);
    List<String> inherited = waits ? names(table, "NOT conislocal") : List.of();
    detach.run();
    if (inherited.isEmpty()) {
      return;
    }
    for (String name : names(table, "coninhcount = 0 AND conparentid = 0")) {
      if (inherited.contains(name) && !isApplied(table, name)) {
        ddl.run(
            table, "ALTER TABLE " + table.where().sql() + " DROP CONSTRAINT " + Quote.name(name));
      }
    }
  }

  private List<String> names(Node table, String condition) throws SQLException {
    return ddl.catalog().values(table, RULES.formatted(Probes.oid(table.id), condition));
  }

  private boolean isApplied(Node table, String name) {
    return graph.users(table).stream()
        .filter(part -> part.have().kind().tableConstraint())
        .anyMatch(part -> table.id.equals(part.have().owner()) && part.where().name().equals(name));
  }
}
