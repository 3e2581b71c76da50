package io.tailrace.sink.postgres.schema;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.schema.catalog.DdlDeadLetters;
import io.tailrace.sink.postgres.schema.catalog.DdlDeadLetters.Letter;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.PendingDdl;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Members;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.ownership.LeftoverRegistry;
import io.tailrace.sink.postgres.schema.plan.DropPlanner;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Drops what the target once refused to drop. The graph has forgotten those objects, and may since
 * have given their names to others, which a stored statement must not hit.
 */
record DropRetrier(SchemaComponents parts, SchemaGraph graph, DdlDeadLetters letters) {

  /** Closes the letter if the object has gone with its table, or a successor has taken it over. */
  boolean review(Letter letter) throws SQLException {
    PendingDdl drop = letter.task();
    boolean needless =
        switch (drop.action()) {
          case DROP_TABLE -> graph.at(drop.place()) != null;
          case DROP_COLUMN ->
              drop.table(graph)
                  .map(table -> table.have().column(drop.member().name()).isPresent())
                  .orElse(!drop.node().isEmpty());
          default -> drop.item() != null && drop.item().owner() != null && !canBeNamed(drop.item());
        };
    if (needless) {
      letters.remove(letter);
    }
    return needless;
  }

  /** A drop that fails again is set aside again, under the same letter. */
  void retry(Letter letter) throws SQLException {
    if (review(letter)) {
      return;
    }
    boolean gone =
        switch (letter.task().action()) {
          case DROP_TABLE -> dropTable(letter.task());
          case DROP_COLUMN -> dropColumn(letter);
          default -> dropOther(letter);
        };
    if (gone) {
      letters.remove(letter);
    }
  }

  private boolean dropTable(PendingDdl drop) throws SQLException {
    if (!parts.ownership.isOurs(drop.place())) {
      return true;
    }
    Node table =
        ghost(drop.node(), requireNonNullElse(drop.item(), tableAt(drop.place())), drop.place());
    boolean dropped = parts.teardown.dropTable(table, drop);
    if (dropped) {
      LeftoverRegistry.take(graph, drop.place());
    }
    return dropped;
  }

  private boolean dropColumn(Letter letter) throws SQLException {
    PendingDdl drop = letter.task();
    Node table = drop.table(graph).orElse(null);
    if (table == null) {
      if (!parts.ownership.isOurs(drop.place())) {
        return true;
      }
      table = ghost("", tableAt(drop.place()), drop.place());
    } else if (table.want().column(drop.member().name()).isPresent()) {
      // It goes when its successor is added, for rows may have filled it since.
      return false;
    }
    return parts.columns.dropIfThere(table, drop);
  }

  private boolean dropOther(Letter letter) throws SQLException {
    PendingDdl drop = letter.task();
    Item item = drop.item();
    Node object = item != null && canBeNamed(item) ? ghost(drop.node(), item, drop.place()) : null;
    String statement = object == null ? requireNonNull(letter.statement()) : statementOf(object);
    // A successor has taken the object over by its name, and so is not what the graph says.
    for (Node successor : graph.all()) {
      if (successor.applied != null
          && successor.have().kind().rebuildable()
          && (item == null || successor.where().equals(drop.place()))
          && statement.equals(statementOf(successor))) {
        letters.remove(letter);
        parts.teardown.undo(successor);
        return false;
      }
    }
    if (object != null) {
      int refused = parts.ddl.refusals();
      parts.teardown.drop(object);
      return parts.ddl.refusals() == refused;
    }
    Optional<SchemaException> failure =
        parts.ddl.attempt(() -> parts.ddl.change(new Node(), statement));
    return failure.isEmpty() || SqlStates.is(failure.get(), "42P01", "42704", "42703");
  }

  private String statementOf(Node node) {
    return canBeNamed(node.have())
        ? graph.names().render(node, DropPlanner.statement(node.have()))
        : "";
  }

  /** Whether the graph still has the owner, and all that the statement to drop the item names. */
  private boolean canBeNamed(Item item) {
    return (item.owner() == null || applied(item.owner()).isPresent())
        && Template.references(DropPlanner.statement(item)).stream()
            .filter(name -> !name.id().equals(Template.SELF))
            .allMatch(
                name ->
                    applied(name.id())
                        .filter(
                            it ->
                                name.form() != Template.Form.MEMBER
                                    || it.column(name.member()).isPresent())
                        .isPresent());
  }

  private Optional<Item> applied(String id) {
    return Optional.ofNullable(graph.find(id)).map(node -> node.applied);
  }

  /** It counts as partitioned, so that any partition with the user's rows is spared. */
  private static Item tableAt(Place place) {
    return Item.in(null, Kind.TABLE, "TABLE", place.label())
        .with(new Members(List.of(), List.of(), "PARTITION BY"));
  }

  /** A node outside the graph, by which statements can speak of a forgotten object. */
  private static Node ghost(String id, Item item, Place place) {
    Node node = new Node();
    node.id = id;
    node.applied = item;
    node.place = place;
    return node;
  }
}
