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
import org.jspecify.annotations.Nullable;

/**
 * Remembers by name what the sink had made of a table whose id no longer holds, so that the table
 * which takes the name can shed what the source has lost meanwhile, and nothing of the user's.
 */
public final class LeftoverRegistry {
  private LeftoverRegistry() {}

  /** Empties the graph but for what goes by name, and drops the staging tables. */
  public static void replaceAll(SchemaGraph graph, DdlExecutor ddl) throws SQLException {
    for (Node node : graph.all()) {
      if (node.applied != null && node.is(Kind.TABLE)) {
        keep(graph, node);
      } else if (node.applied != null && node.is(Kind.COPY)) {
        ddl.run(node, "DROP TABLE IF EXISTS " + node.where().sql());
      } else if (node.applied != null && node.applied.owner() == null && !node.preexisting) {
        setMade(graph, node, true);
      }
    }
    List<Node> kept = graph.all().stream().filter(node -> node.leftover != null).toList();
    graph.clear();
    kept.forEach(graph::restore);
  }

  /** Remembers a table that the graph is about to forget. */
  public static void keep(SchemaGraph graph, Node table) {
    List<Node> applied = new ArrayList<>(graph.appliedParts(table));
    applied.removeIf(part -> part.is(Kind.SEQUENCE));
    applied.sort(Comparator.<Node, Kind>comparing(part -> part.have().kind()).reversed());
    Map<String, String> parts = new LinkedHashMap<>();
    for (Node part : applied) {
      Script script = part.have().statements();
      parts.put(
          graph.names().render(part, script.create()), graph.names().render(part, script.drop()));
    }
    List<String> columns = table.have().columns().stream().map(Column::name).toList();
    put(graph, id(table.where()), new Node.Leftover(columns, parts));
  }

  public static boolean exists(SchemaGraph graph, Place place) {
    return get(graph, id(place)).isPresent();
  }

  public static Optional<Node.Leftover> take(SchemaGraph graph, Place place) {
    Optional<Node.Leftover> leftover = get(graph, id(place));
    leftover.ifPresent(taken -> put(graph, id(place), null));
    return leftover;
  }

  /** Remembers that an object other than a table stays on the target, and is the sink's work. */
  public static void setMade(SchemaGraph graph, Node node, boolean made) {
    put(graph, madeId(node), made ? new Node.Leftover(List.of(), Map.of()) : null);
  }

  public static boolean wasMade(SchemaGraph graph, Node node) {
    return get(graph, madeId(node)).isPresent();
  }

  private static Optional<Node.Leftover> get(SchemaGraph graph, String id) {
    return Optional.ofNullable(graph.find(id)).map(node -> node.leftover);
  }

  private static void put(SchemaGraph graph, String id, Node.@Nullable Leftover leftover) {
    Node node = graph.node(id);
    node.leftover = leftover;
    graph.touch(node);
  }

  private static String madeId(Node node) {
    return "made " + node.item().kind().label() + ' ' + node.where().sql();
  }

  /** Drops the parts that are not wanted alike. The others are then found by name. */
  public static void shed(SchemaGraph graph, DdlExecutor ddl, Node table, Node.Leftover leftover)
      throws SQLException {
    Set<String> wanted = new HashSet<>();
    graph.wantedParts(table).forEach(part -> wanted.add(preview(graph, part)));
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
