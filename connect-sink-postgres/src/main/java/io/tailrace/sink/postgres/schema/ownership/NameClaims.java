package io.tailrace.sink.postgres.schema.ownership;

import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.sink.postgres.schema.catalog.GraphStore;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/** Sees to it that no two objects of a log, and no two logs' tables, share one of the target. */
public record NameClaims(
    SchemaGraph graph, DdlExecutor ddl, GraphStore store, EventTableClaims events) {
  private static final Set<Kind> RELATIONS = Set.of(Kind.TABLE, Kind.SEQUENCE, Kind.VIEW);
  private static final String COLLISION =
      "its name on the target, %s, collides with the source's %s";

  /**
   * The other table at the place, if it was last described with the name that this one has on the
   * source. Only one of the two can still have it there.
   */
  public Optional<Node> namesake(Node table, Place place) {
    return Optional.ofNullable(graph.at(place))
        .filter(holder -> !holder.equals(table) && table.is(Kind.TABLE) && holder.is(Kind.TABLE))
        .filter(holder -> sourceName(holder).equals(sourceName(table)));
  }

  /** Whether no log and no topic of events has a table at the place. */
  public boolean isUnclaimed(Place place) throws SQLException {
    return graph.at(place) == null
        && store.otherLog(place.schema(), place.name()).isEmpty()
        && events.owners(place).isEmpty();
  }

  /** Fails unless the place is free for this table. It stays so until the transaction ends. */
  public void claim(Node table, Place place) throws SQLException {
    Node holder = graph.at(place);
    if (holder != null && holder.is(Kind.TABLE) && !holder.equals(table) && ddl.manages(table)) {
      throw collision(table, place, holder);
    }
    ddl.reserve(place.sql());
    Optional<String> log = store.otherLog(place.schema(), place.name());
    if (log.isPresent()) {
      throw new SchemaException(
          "table " + sourceName(table),
          ("its name on the target, %s, collides with a table of the topic %s, which keeps it. For"
                  + " the topic %s, map the schema to another or exclude the table; then restart the task.")
              .formatted(place.label(), log.get(), store.log()));
    }
    events.yieldTo(store.log(), place);
  }

  /**
   * Like {@link #claim}, for a table that is new to the target. A table that no longer follows the
   * source and had the same name there was replaced unseen, and hands its place over.
   */
  public void claimNew(Node table, Place place) throws SQLException {
    Node holder = graph.at(place);
    if (holder != null && holder.is(Kind.TABLE) && !holder.equals(table)) {
      if (holder.live || !sourceName(holder).equals(sourceName(table))) {
        throw collision(table, place, holder);
      }
      LeftoverRegistry.keep(graph, holder);
      graph.users(holder).forEach(graph::forget);
      graph.forget(holder);
    }
    claim(table, place);
  }

  /** Why a table cannot have its place: another of the source's maps to the same, and has it. */
  public Optional<String> rival(Node table) {
    Place place = table.wanted == null ? null : graph.names().destination(table).orElse(null);
    if (place == null || !table.is(Kind.TABLE)) {
      return Optional.empty();
    }
    return clash(table, place)
        .filter(holder -> graph.names().destination(holder).equals(Optional.of(place)))
        .map(holder -> collision(table, place, holder).getMessage());
  }

  /**
   * Keeps a type, a sequence or a view from taking over another's because their names map alike.
   */
  public Optional<String> collisionOfOther(Node node, Place place) {
    return clash(node, place).map(holder -> COLLISION.formatted(place.label(), sourceName(holder)));
  }

  private Optional<Node> clash(Node node, Place place) {
    return Optional.ofNullable(graph.at(place))
        .filter(it -> it.wanted != null && node.item().kind().clashesWith(it.want().kind()))
        .filter(it -> !sourceName(it).equals(sourceName(node)));
  }

  /**
   * Why a table or an index could not be made, if another has its name because names are folded. It
   * reads the whole graph, so it is for after a failure.
   */
  public Optional<String> collisionOfRelation(Node node, Place place) {
    return graph.all().stream()
        .filter(other -> !other.equals(node) && other.applied != null && other.wanted != null)
        .filter(
            other ->
                other.details() instanceof IndexDetails || RELATIONS.contains(other.item().kind()))
        .filter(other -> graph.names().qualified(other).equals(place))
        .map(NameClaims::spelling)
        .filter(other -> !other.equals(spelling(node)) && other.equalsIgnoreCase(spelling(node)))
        .findAny()
        .map(other -> COLLISION.formatted(place.label(), other));
  }

  private static String spelling(Node node) {
    if (node.details() instanceof IndexDetails index) {
      return index.name();
    }
    return node.sourceNames.isEmpty() ? "" : node.sourceNames.get(0).name();
  }

  private String sourceName(Node node) {
    return node.source instanceof Table table
        ? table.label()
        : graph.names().sourceName(node.id).map(Place::label).orElse(node.id);
  }

  private TableException collision(Node table, Place place, Node holder) {
    return collision(table, COLLISION.formatted(place.label(), sourceName(holder)));
  }

  public TableException collision(Node table, String problem) {
    return TableFailures.broken(
        graph,
        table,
        "table " + sourceName(table),
        problem
            + ". Rename one of the two, map its schema to another, or stop folding names to lower"
            + " case; then run `tailrace resync` for it.");
  }
}
