package io.tailrace.sink.postgres.schema.apply;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.TargetColumn;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Gives columns and attributes their wanted names, even if they swap them. */
public record ColumnRenamer(SchemaGraph graph, DdlExecutor ddl, ColumnApplier columns) {
  public void rename(Node node) throws SQLException {
    Map<Column, String> renames = renames(node);
    if (renames.isEmpty()) {
      return;
    }
    Map<String, TargetColumn> before = ddl.catalog().columns(node);
    Map<String, String> own = new LinkedHashMap<>();
    renames.forEach(
        (column, name) -> {
          TargetColumn actual = before.get(column.name());
          if (actual != null && !actual.inherited()) {
            own.put(column.name(), name);
          }
        });
    // Rows go by name, so a column that kept its old one cannot be set aside.
    for (Map.Entry<String, String> step : steps(own)) {
      String rename =
          "ALTER %s RENAME %s %s TO %s"
              .formatted(
                  node.have().address(),
                  ColumnApplier.word(node),
                  Quote.name(step.getKey()),
                  Quote.name(step.getValue()));
      if (!columns.tryWithStale(node, () -> ddl.change(node, rename))) {
        ddl.change(node, rename);
      }
    }
    renamed(graph, node, renames);
  }

  /** The new name of each applied member that has one. */
  static Map<Column, String> renames(Node node) {
    Map<Column, String> renames = new LinkedHashMap<>();
    for (Column column : node.have().columns()) {
      node.want()
          .column(column.id())
          .filter(wanted -> !wanted.name().equals(column.name()))
          .ifPresent(wanted -> renames.put(column, wanted.name()));
    }
    return renames;
  }

  static void renamed(SchemaGraph graph, Node node, Map<Column, String> renames) {
    Members shape = node.have().members();
    for (Map.Entry<Column, String> rename : renames.entrySet()) {
      shape = shape.with(rename.getKey().named(rename.getValue()));
    }
    graph.reshape(node, shape);
  }

  /** Renames in an order that works, through a spare name where one takes the name of another. */
  static List<Map.Entry<String, String>> steps(Map<String, String> renames) {
    List<Map.Entry<String, String>> first = new ArrayList<>();
    List<Map.Entry<String, String>> second = new ArrayList<>();
    renames.forEach(
        (from, to) -> {
          String via = renames.containsKey(to) ? "tailrace_renaming_" + first.size() : to;
          first.add(Map.entry(from, via));
          if (!via.equals(to)) {
            second.add(Map.entry(via, to));
          }
        });
    first.addAll(second);
    return first;
  }
}
