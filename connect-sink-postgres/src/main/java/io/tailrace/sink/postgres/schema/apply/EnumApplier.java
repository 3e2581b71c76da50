package io.tailrace.sink.postgres.schema.apply;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.ownership.PreexistingObjects;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Makes enums and follows their labels. A label is of no use in the transaction that adds it. */
public final class EnumApplier {
  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final Teardown teardown;
  private final PreexistingObjects objects;
  private final Set<String> created = new HashSet<>();
  private final Set<String> extended = new HashSet<>();

  public EnumApplier(
      SchemaGraph graph, DdlExecutor ddl, Teardown teardown, PreexistingObjects objects) {
    this.graph = graph;
    this.ddl = ddl;
    this.teardown = teardown;
    this.objects = objects;
  }

  /** The ids of the enums that have labels which cannot be used before a commit. */
  public Set<String> uncommitted() {
    return extended;
  }

  public void committed() {
    created.clear();
    extended.clear();
  }

  public void create(Node node) throws SQLException {
    List<Column> labels = node.want().columns();
    if (!ddl.catalog().any(node, Probes.TYPE)) {
      String list =
          labels.stream().map(it -> Quote.literal(it.name())).collect(Collectors.joining(", "));
      ddl.change(node, "CREATE TYPE " + Template.name(SELF) + " AS ENUM (" + list + ")");
      created.add(node.id);
    } else {
      add(node, labels);
    }
  }

  public void alter(Node node) throws SQLException {
    List<Column> labels = node.want().columns();
    if (created.contains(node.id) && teardown.holder(node).isEmpty()) {
      teardown.undo(node);
      return;
    }
    Map<Column, String> renames = ColumnRenamer.renames(node);
    Map<String, String> names = new LinkedHashMap<>();
    renames.forEach((label, name) -> names.put(label.name(), name));
    for (Map.Entry<String, String> step : ColumnRenamer.steps(names)) {
      objects.requireOurs(node);
      ddl.change(
          node,
          "ALTER TYPE %s RENAME VALUE %s TO %s"
              .formatted(
                  Template.name(SELF),
                  Quote.literal(step.getKey()),
                  Quote.literal(step.getValue())));
    }
    add(node, labels);
    graph.reshape(node, node.want().members());
  }

  private void add(Node node, List<Column> labels) throws SQLException {
    List<String> present =
        ddl.catalog()
            .values(
                node,
                "SELECT enumlabel FROM pg_enum WHERE enumtypid = to_regtype(%s) ORDER BY enumsortorder"
                    .formatted(Template.nameLiteral(SELF)));
    String position = present.isEmpty() ? "" : " BEFORE " + Quote.literal(present.get(0));
    for (Column label : labels) {
      String literal = Quote.literal(label.name());
      if (!present.contains(label.name())) {
        ddl.change(node, "ALTER TYPE " + Template.name(SELF) + " ADD VALUE " + literal + position);
        extended.add(node.id);
      }
      position = " AFTER " + literal;
    }
  }
}
