package io.tailrace.sink.postgres.schema.plan;

import static io.tailrace.sink.postgres.schema.model.Template.SELF;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Template;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Plans the DDL of an enum. PostgreSQL can neither drop a label nor move one. */
public final class EnumPlanner {
  private static final String TYPE = "TYPE " + Template.name(SELF);

  private EnumPlanner() {}

  public static DdlStep create(Node type) {
    String labels =
        type.want().columns().stream()
            .map(it -> Quote.literal(it.name()))
            .collect(Collectors.joining(", "));
    return DdlStep.of(type, "CREATE " + TYPE + " AS ENUM (" + labels + ")");
  }

  public static List<DdlStep> renameLabels(Node type) {
    return RenamePlanner.inOrder(
        type,
        RenamePlanner.newNames(type),
        (from, to) ->
            "ALTER " + TYPE + " RENAME VALUE " + Quote.literal(from) + " TO " + Quote.literal(to));
  }

  /** Adds each wanted label that is not among the target's, in its place. */
  public static List<DdlStep> addLabels(Node type, List<String> present) {
    List<DdlStep> steps = new ArrayList<>();
    String position = present.isEmpty() ? "" : " BEFORE " + Quote.literal(present.get(0));
    for (Column label : type.want().columns()) {
      String literal = Quote.literal(label.name());
      if (!present.contains(label.name())) {
        steps.add(DdlStep.of(type, "ALTER " + TYPE + " ADD VALUE " + literal + position));
      }
      position = " AFTER " + literal;
    }
    return steps;
  }
}
