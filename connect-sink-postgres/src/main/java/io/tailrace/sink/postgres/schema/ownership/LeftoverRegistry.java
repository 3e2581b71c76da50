package io.tailrace.sink.postgres.schema.ownership;

import static java.util.Objects.requireNonNull;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Remembers by name what the sink had made of a table whose id no longer holds, so that the table
 * which takes the name can shed what the source has lost meanwhile, and nothing of the user's.
 */
public final class LeftoverRegistry {
  private LeftoverRegistry() {}

  /** Empties the graph but for what goes by name, and drops the copies. */
  public static void replaceAll(SchemaGraph graph, DdlExecutor ddl) throws SQLException {
    Map<Place, Node.Leftover> leftovers = new LinkedHashMap<>();
    List<Node> older = new ArrayList<>();
    for (Node node : graph.all()) {
      if (node.leftover != null) {
        older.add(node);
      } else if (node.applied != null && node.is(Kind.TABLE)) {
        leftovers.put(node.where(), of(graph, node));
      } else if (node.applied != null && node.is(Kind.COPY)) {
        ddl.run(node, "DROP TABLE IF EXISTS " + node.where().sql());
      } else if (node.applied != null && node.applied.owner() == null && !node.preexisting) {
        older.add(setMade(graph, node, true));
      }
    }
    graph.clear();
    older.forEach(graph::restore);
    leftovers.forEach((place, leftover) -> keep(graph, place, leftover));
  }

  public static Node.Leftover of(SchemaGraph graph, Node table) {
    Map<String, String> parts = new LinkedHashMap<>();
    graph.users(table).stream()
        .filter(part -> table.id.equals(part.have().owner()) && !part.is(Kind.SEQUENCE))
        .sorted(Comparator.<Node, Kind>comparing(part -> part.have().kind()).reversed())
        .forEach(
            part -> {
              Script script = part.have().statements();
              parts.put(
                  graph.names().render(part, script.create()),
                  graph.names().render(part, script.drop()));
            });
    return new Node.Leftover(table.have().columns().stream().map(Column::name).toList(), parts);
  }

  public static void keep(SchemaGraph graph, Place place, Node.Leftover leftover) {
    Node node = graph.node(id(place));
    node.leftover = leftover;
    graph.touch(node);
  }

  public static boolean exists(SchemaGraph graph, Place place) {
    Node node = graph.find(id(place));
    return node != null && node.leftover != null;
  }

  public static Optional<Node.Leftover> take(SchemaGraph graph, Place place) {
    Node node = graph.find(id(place));
    if (node == null) {
      return Optional.empty();
    }
    Optional<Node.Leftover> leftover = Optional.ofNullable(node.leftover);
    node.leftover = null;
    graph.touch(node);
    return leftover;
  }

  /** Remembers that an object other than a table stays on the target, and is the sink's work. */
  public static Node setMade(SchemaGraph graph, Node node, boolean made) {
    Node mark = graph.node(madeId(node));
    mark.leftover = made ? new Node.Leftover(List.of(), Map.of()) : null;
    graph.touch(mark);
    return mark;
  }

  public static boolean wasMade(SchemaGraph graph, Node node) {
    Node mark = graph.find(madeId(node));
    return mark != null && mark.leftover != null;
  }

  private static String madeId(Node node) {
    return "made " + node.item().kind().label() + ' ' + node.where().sql();
  }

  /** Drops the parts that are not wanted alike. The others are then found by name. */
  public static void shed(SchemaGraph graph, DdlExecutor ddl, Node table, Node.Leftover leftover)
      throws SQLException {
    Set<String> wanted = new HashSet<>();
    for (Node part : graph.wanters(table)) {
      if (table.id.equals(part.want().owner())) {
        wanted.add(preview(graph, part));
      }
    }
    for (Map.Entry<String, String> part : leftover.parts().entrySet()) {
      if (!wanted.contains(part.getKey()) && !part.getValue().isEmpty()) {
        ddl.attempt(() -> ddl.change(table, part.getValue()))
            .ifPresent(failure -> ddl.warn(requireNonNull(failure.getMessage())));
      }
    }
  }

  /** The statement that would make a part, or nothing if it names what the target lacks. */
  private static String preview(SchemaGraph graph, Node part) {
    String create = part.want().statements().create();
    for (Template.Reference reference : Template.references(create)) {
      Node named = graph.find(reference.id());
      if (!reference.id().equals(Template.SELF) && (named == null || named.place == null)) {
        return "";
      }
    }
    Node draft = new Node();
    draft.wanted = part.wanted;
    draft.place = new Place("", part.want().name());
    return graph.names().render(draft, create);
  }

  private static String id(Place place) {
    return "leftover " + Quote.name(place.schema(), place.name());
  }
}
