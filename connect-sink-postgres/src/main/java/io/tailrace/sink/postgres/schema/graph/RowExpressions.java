package io.tailrace.sink.postgres.schema.graph;

import io.tailrace.sink.postgres.schema.model.Kind;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the nodes whose expressions the server evaluates when it handles a table's rows. */
public final class RowExpressions {
  private RowExpressions() {}

  /**
   * For a row that is written to a table or a staging table: its ancestors and types, with their
   * rules.
   */
  public static Set<Node> ofRows(SchemaGraph graph, Node table) {
    return withRules(graph, graph.ancestry(table));
  }

  /** For a statement about any node, which may reach the tables below its own. */
  public static Set<Node> ofStatement(SchemaGraph graph, Node node) {
    Node owner = graph.find(node.item().owner());
    Node subject = owner != null && owner.hasItem() ? owner : node;
    Set<Node> subjects = new LinkedHashSet<>(graph.ancestry(subject));
    subjects.addAll(graph.subtree(subject));
    if (node.is(Kind.FOREIGN_KEY)) {
      graph.needs(node).forEach(table -> subjects.addAll(graph.subtree(table)));
    }
    return withRules(graph, subjects);
  }

  private static Set<Node> withRules(SchemaGraph graph, Set<Node> subjects) {
    return SchemaGraph.reach(
        subjects.stream().filter(Node::hasItem).toList(),
        node -> {
          List<Node> parts =
              subjects.contains(node) || node.is(Kind.DOMAIN) ? graph.parts(node) : List.of();
          return Stream.concat(
              parts.stream().filter(RowExpressions::isRule),
              graph.needs(node).stream().filter(need -> need.item().kind().usesTypes()));
        });
  }

  /** The strict setting is a domain's NOT NULL. */
  private static boolean isRule(Node part) {
    return switch (part.item().kind()) {
      case CONSTRAINT, INDEX, DOMAIN_CONSTRAINT -> true;
      case SETTING -> part.item().strict();
      default -> false;
    };
  }
}
