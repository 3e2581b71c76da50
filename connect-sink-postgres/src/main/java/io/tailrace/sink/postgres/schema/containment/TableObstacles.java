package io.tailrace.sink.postgres.schema.containment;

import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.sink.postgres.schema.apply.RowTypeApplier;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.Readiness;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Omission;
import io.tailrace.sink.postgres.schema.ownership.NameClaims;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells from the graph alone why a described table cannot be mirrored. */
public record TableObstacles(SchemaGraph graph, Readiness readiness, NameClaims claims) {

  /** A sentence with the remedy. A partition cannot do without the tables above it. */
  public Optional<String> of(Node table) {
    return lineage(table)
        .flatMap(member -> own(member).stream())
        .findFirst()
        .or(() -> outdatedTypes(table).flatMap(type -> ofType(table, type).stream()).findFirst());
  }

  /** Has what the target has refused this table tried again, and returns whether there is any. */
  public boolean retry(Node table) {
    List<Node> refused =
        Stream.concat(lineage(table), outdatedTypes(table))
            .flatMap(member -> Stream.concat(Stream.of(member), lack(member).stream()))
            .filter(node -> node.refusal != null)
            .toList();
    for (Node node : refused) {
      node.refusal = null;
      graph.touch(node);
      graph.revisit(node);
    }
    return !refused.isEmpty();
  }

  /** Fails if any of these nodes is, or lies above, a live table that can no longer follow. */
  public void requireNone(Collection<Node> nodes) throws TableException {
    List<TableException> found = new ArrayList<>();
    for (Node node : nodes) {
      boolean needed = node.live || node.defect != null || node.refusal != null;
      Optional<String> obstacle = needed ? of(node) : Optional.empty();
      if (obstacle.isPresent()) {
        List<String> live = new ArrayList<>(TableFailures.below(graph, node));
        live.removeIf(id -> !graph.node(id).live || of(graph.node(id)).isEmpty());
        if (!live.isEmpty()) {
          found.add(TableException.broken(live, obstacle.get(), null));
        }
      }
    }
    if (!found.isEmpty()) {
      // All at once, since each failure costs a new session.
      found.stream().skip(1).forEach(found.get(0)::addSuppressed);
      throw found.get(0);
    }
  }

  private Stream<Node> lineage(Node table) {
    return graph.ancestry(table).stream()
        .filter(member -> member.equals(table) || !(member.source instanceof Table));
  }

  /** The composite and row types in its columns that the target has in an earlier shape. */
  private Stream<Node> outdatedTypes(Node table) {
    if (table.wanted == null) {
      return Stream.empty();
    }
    return SchemaGraph.beyond(
            table, user -> graph.needs(user).stream().filter(it -> it.item().kind().usesTypes()))
        .filter(type -> type.applied != null && type.applied.kind().relation())
        .filter(type -> type.defect != null || !type.settled());
  }

  /** Such a type takes its values by position, so they would land in the wrong fields. */
  private Optional<String> ofType(Node table, Node type) {
    return Optional.ofNullable(type.defect)
        .or(() -> lack(type).map(need -> whyLacking(type, need)))
        .map(
            cause ->
                TableFailures.message(
                    graph.names().label(table),
                    "it holds values of %s, so resync it too when that is mended. %s"
                        .formatted(graph.names().label(type), cause)));
  }

  private String whyLacking(Node node, Node need) {
    return TableFailures.message(graph.names().label(node), whyNeeded(graph, need));
  }

  private Optional<String> own(Node table) {
    Node schema = table.wanted == null ? null : graph.find(table.want().schema());
    return Stream.of(table.defect, table.refusal, schema == null ? null : schema.defect)
        .flatMap(Stream::ofNullable)
        .findFirst()
        .or(() -> claims.rival(table))
        .or(() -> lack(table).map(need -> whyLacking(table, need)));
  }

  /** What the table needs, and will not get by waiting. */
  private Optional<Node> lack(Node table) {
    return table.wanted == null
            || table.settled()
            || readiness.chain(table).stream().anyMatch(RowTypeApplier::hasFallback)
        ? Optional.empty()
        : readiness
            .firstToProvide(table)
            .filter(need -> need.refusal != null || (need.wanted == null && need.source != null));
  }

  public static String whyNeeded(SchemaGraph graph, Node need) {
    String otherwise =
        ", or exclude the column that needs it; then run `tailrace resync` for the table.";
    if (need.source == null && !need.hasItem()) {
      // Only what the log describes counts as there, so making it on the target would not help.
      return "it needs an object that is not selected. Select that on the source" + otherwise;
    }
    Optional<String> reason =
        Optional.ofNullable(need.refusal)
            .or(() -> need.omissions.stream().map(Omission::reason).findFirst());
    return "it needs %s, which the target lacks%s. %s%s"
        .formatted(
            graph.names().label(need),
            reason.map(it -> " (" + it + ")").orElse(""),
            need.defect == null ? "Give the target that" : "Mend that",
            otherwise);
  }
}
