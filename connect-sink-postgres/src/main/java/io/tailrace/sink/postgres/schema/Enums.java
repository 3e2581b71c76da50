package io.tailrace.sink.postgres.schema;

import static io.tailrace.sink.postgres.schema.Template.SELF;

import io.tailrace.postgres.Quote;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes enums and follows their labels. A label is of no use in the transaction that adds it. */
final class Enums {
  private final Graph graph;
  private final Commands commands;
  private final Teardown teardown;
  private final UserObjects objects;
  private final Set<String> created = new HashSet<>();
  private final Set<String> extended = new HashSet<>();

  Enums(Graph graph, Commands commands, Teardown teardown, UserObjects objects) {
    this.graph = graph;
    this.commands = commands;
    this.teardown = teardown;
    this.objects = objects;
  }

  /** The ids of the enums that have labels which cannot be used before a commit. */
  Set<String> uncommitted() {
    return extended;
  }

  void committed() {
    created.clear();
    extended.clear();
  }

  void create(Node node) throws SQLException {
    List<Column> labels = node.want().members().columns();
    if (!commands.catalog().any(node, Probes.TYPE)) {
      String list =
          labels.stream().map(it -> Quote.literal(it.name())).collect(Collectors.joining(", "));
      commands.change(node, "CREATE TYPE " + Template.name(SELF) + " AS ENUM (" + list + ")");
      created.add(node.id);
    } else {
      add(node, labels);
    }
  }

  void alter(Node node) throws SQLException {
    List<Column> labels = node.want().members().columns();
    if (created.contains(node.id) && teardown.holder(node).isEmpty()) {
      teardown.undo(node);
      return;
    }
    Map<Column, String> renames = ColumnRenames.renames(node);
    Map<String, String> names = new LinkedHashMap<>();
    renames.forEach((label, name) -> names.put(label.name(), name));
    for (Map.Entry<String, String> step : ColumnRenames.steps(names)) {
      objects.requireOurs(node);
      commands.change(
          node,
          "ALTER TYPE %s RENAME VALUE %s TO %s"
              .formatted(
                  Template.name(SELF),
                  Quote.literal(step.getKey()),
                  Quote.literal(step.getValue())));
    }
    add(node, labels);
    graph.apply(node, node.have().with(node.want().members()));
  }

  private void add(Node node, List<Column> labels) throws SQLException {
    List<String> present =
        commands
            .catalog()
            .values(
                node,
                "SELECT enumlabel FROM pg_enum WHERE enumtypid = to_regtype(%s) ORDER BY enumsortorder"
                    .formatted(Template.nameLiteral(SELF)));
    String position = present.isEmpty() ? "" : " BEFORE " + Quote.literal(present.get(0));
    for (Column label : labels) {
      String literal = Quote.literal(label.name());
      if (!present.contains(label.name())) {
        commands.change(
            node, "ALTER TYPE " + Template.name(SELF) + " ADD VALUE " + literal + position);
        extended.add(node.id);
      }
      position = " AFTER " + literal;
    }
  }
}
