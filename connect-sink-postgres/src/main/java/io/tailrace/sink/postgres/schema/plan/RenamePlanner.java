package io.tailrace.sink.postgres.schema.plan;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;
import static java.util.Objects.requireNonNull;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Template;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;

/** Plans the renames of objects and of their members. */
public final class RenamePlanner {
  private RenamePlanner() {}

  public static DdlStep rename(Node node, String name) {
    Item item = node.have();
    String rename = item.address() + " RENAME";
    if (item.kind() == Kind.DOMAIN_CONSTRAINT || item.kind().tableConstraint()) {
      String keyword = item.kind().tableConstraint() ? "TABLE " : "DOMAIN ";
      String owner = keyword + Template.name(requireNonNull(item.owner()));
      rename = owner + " RENAME CONSTRAINT " + Template.bare(SELF);
    }
    return DdlStep.of(node, "ALTER " + rename + " TO " + Quote.name(name));
  }

  public static DdlStep move(Node node, String schema) {
    return DdlStep.of(node, "ALTER " + node.have().address() + " SET SCHEMA " + Quote.name(schema));
  }

  /** The wanted name of each column, attribute or label whose name is to change, by its old one. */
  public static Map<String, String> newNames(Node node) {
    Map<String, String> names = new LinkedHashMap<>();
    for (Column old : node.have().columns()) {
      node.want()
          .column(old.id())
          .filter(it -> !it.name().equals(old.name()))
          .ifPresent(it -> names.put(old.name(), it.name()));
    }
    return names;
  }

  /**
   * Renames in an order that works: one that takes the name of another goes through a spare name.
   *
   * @param statement gives the template that leads from one name to another
   */
  public static List<DdlStep> inOrder(
      Node subject, Map<String, String> names, BinaryOperator<String> statement) {
    List<DdlStep> steps = new ArrayList<>();
    List<DdlStep> last = new ArrayList<>();
    names.forEach(
        (from, to) -> {
          String via = names.containsKey(to) ? "tailrace_renaming_" + steps.size() : to;
          steps.add(DdlStep.of(subject, statement.apply(from, via)));
          if (!via.equals(to)) {
            last.add(DdlStep.of(subject, statement.apply(via, to)));
          }
        });
    steps.addAll(last);
    return steps;
  }
}
