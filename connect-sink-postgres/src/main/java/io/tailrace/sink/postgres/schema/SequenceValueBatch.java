package io.tailrace.sink.postgres.schema;

import static java.util.stream.Collectors.joining;

import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.Readiness;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;

/** Sets sequences in one round trip, since every busy serial key sends a value each second. */
public record SequenceValueBatch(SchemaGraph graph, DdlExecutor ddl, Readiness readiness) {

  /** If any fails, all stay due, and building them one by one finds the one to blame. */
  void apply(Collection<Node> values) throws SQLException {
    List<Node> due =
        values.stream()
            .filter(it -> it.wanted != null && !it.settled())
            .filter(it -> readiness.blocker(it, false).isEmpty())
            .toList();
    String sql =
        due.stream()
            .map(it -> graph.names().render(it, it.want().statements().create()))
            .collect(joining(";\n"));
    if (due.size() > 1 && ddl.attempt(() -> ddl.run(due.get(0), sql)).isEmpty()) {
      for (Node value : due) {
        graph.place(value, graph.names().destination(value).orElseThrow());
        graph.apply(value, value.want());
      }
    }
  }
}
