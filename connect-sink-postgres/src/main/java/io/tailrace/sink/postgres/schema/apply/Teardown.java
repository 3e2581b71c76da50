package io.tailrace.sink.postgres.schema.apply;

import io.tailrace.core.model.Json;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.schema.catalog.GraphStore;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.PendingDdl;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.Script;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.ownership.LeftoverRegistry;
import io.tailrace.sink.postgres.schema.ownership.PreexistingObjects;
import io.tailrace.sink.postgres.schema.ownership.TableOwnership;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Takes objects off the target, each after what needs it. */
public final class Teardown {
  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final GraphStore store;
  private final TableOwnership ownership;
  private final PreexistingObjects objects;
  private final boolean softDeletes;

  /** Takes down first what was built last, and a parent's parts before its children's. */
  public final Comparator<Node> order;

  public Teardown(
      SchemaGraph graph,
      DdlExecutor ddl,
      GraphStore store,
      TableOwnership ownership,
      PreexistingObjects objects,
      boolean softDeletes) {
    this.softDeletes = softDeletes;
    this.graph = graph;
    this.ddl = ddl;
    this.store = store;
    this.ownership = ownership;
    this.objects = objects;
    this.order =
        Comparator.<Node, Kind>comparing(node -> node.item().kind())
            .reversed()
            .thenComparingInt(graph::depth);
  }

  /** Something that is to stay, cannot be rebuilt, and needs this node. */
  public Optional<Node> holder(Node node) {
    return holder(node, new HashSet<>());
  }

  private Optional<Node> holder(Node node, Set<Node> seen) {
    for (Node user : graph.users(node)) {
      if (!seen.add(user)) {
        continue;
      }
      boolean goes = user.doomed() || user.have().kind().rebuildable() || isPart(user, node);
      Optional<Node> holder = goes ? holder(user, seen) : Optional.of(user);
      if (holder.isPresent()) {
        return holder;
      }
    }
    return Optional.empty();
  }

  /** Drops a node's object and all that needs it. What is still wanted will be built again. */
  public void undo(Node node) throws SQLException {
    undo(node, new HashSet<>());
  }

  public void undo(List<Node> nodes) throws SQLException {
    for (Node node : nodes) {
      undo(node);
    }
  }

  private void undo(Node node, Set<Node> going) throws SQLException {
    if (node.applied == null || !going.add(node)) {
      return;
    }
    stripIfInherited(node, going);
    for (Node user : graph.users(node).stream().sorted(order).toList()) {
      Node child = user.is(Kind.LINK) ? graph.find(user.item().owner()) : null;
      if (child != null && child.doomed()) {
        undo(child, going);
      }
      undo(user, going);
    }
    Node owner = graph.find(node.have().owner());
    if (owner == null || (owner.applied != null && !going.contains(owner))) {
      for (Node key : foreignKeysOn(node)) {
        undo(key, going);
      }
      for (Node link : linksThatHold(node)) {
        undo(link, going);
      }
      drop(node);
    }
    graph.forget(node);
  }

  /** A partition's key stays while its parent's does, but not with its options and comments. */
  private void stripIfInherited(Node key, Set<Node> going) throws SQLException {
    Node table = key.have().kind().tableConstraint() ? graph.find(key.have().owner()) : null;
    if (table == null || going.contains(table) || graph.linksUp(table).isEmpty()) {
      return;
    }
    for (Node part : graph.users(key)) {
      if (part.have().kind().annotation() && key.id.equals(part.have().owner())) {
        // It may have gone with its parent's already.
        ddl.attempt(() -> ddl.change(part, statement(part.have())));
      }
    }
  }

  /** A partition's index cannot go while it is part of its parent's, so the partition leaves. */
  private List<Node> linksThatHold(Node index) throws SQLException {
    List<Node> links =
        index.have().kind() == Kind.INDEX ? graph.linksUp(graph.owner(index)) : List.of();
    return links.isEmpty() || !ddl.catalog().any(index, Probes.ATTACHED_INDEX) ? List.of() : links;
  }

  /** A foreign key leans on the oldest unique index that fits, which need not be the source's. */
  private List<Node> foreignKeysOn(Node index) throws SQLException {
    Kind kind = index.have().kind();
    if (kind != Kind.KEY && kind != Kind.CONSTRAINT && kind != Kind.INDEX) {
      return List.of();
    }
    List<Node> keys =
        graph.users(graph.owner(index)).stream().filter(user -> user.is(Kind.FOREIGN_KEY)).toList();
    List<String> leaning =
        keys.isEmpty() ? List.of() : ddl.catalog().values(index, Probes.FOREIGN_KEYS_ON_INDEX);
    return keys.stream().filter(key -> leaning.contains(key.where().name())).toList();
  }

  /** The links by which tables with stale rows hang below this one. */
  public List<Node> staleLinks(Node table) {
    return graph.subtree(table).stream()
        .filter(member -> !member.equals(table) && member.stale())
        .flatMap(member -> graph.linksUp(member).stream())
        .filter(link -> link.applied != null)
        .toList();
  }

  private static boolean isPart(Node part, Node owner) {
    return owner.id.equals(part.have().owner());
  }

  /** The template that drops an item; empty if there is nothing to drop. */
  public static String statement(Item item) {
    Script script = item.script();
    return script == null
        ? "DROP " + item.address().replaceFirst(" ", " IF EXISTS ")
        : script.drop();
  }

  /** Drops this one object, and leaves the graph as it is. */
  public void drop(Node node) throws SQLException {
    Item item = node.have();
    String statement = statement(item);
    if (statement.isEmpty() || isShared(node)) {
      return;
    }
    if (objects.isUsers(node)) {
      spare(node);
      return;
    }

    if ((item.kind().compareTo(Kind.TABLE) < 0 || node.is(Kind.SEQUENCE)) && node.doomed()) {
      // The user's own objects may live in it or use it, and no row depends on its going.
      Optional<SchemaException> failure = ddl.attempt(() -> ddl.change(node, statement));
      LeftoverRegistry.setMade(graph, node, failure.isPresent());
      failure.ifPresent(it -> warnOfStay(node, it.reason()));
    } else if (item.kind() == Kind.TABLE) {
      dropTable(node, statement);
    } else if (item.kind().tableConstraint()) {
      ddl.guard(PendingDdl.drop(node), () -> dropConstraint(node));
    } else if (item.kind() == Kind.NOT_NULL && softDeletes) {
      relax(node, statement);
    } else if (item.kind() == Kind.NOT_NULL) {
      ddl.guard(PendingDdl.drop(node), () -> dropNotNull(node));
    } else if (item.kind() == Kind.INDEX
        && node.doomed()
        && ddl.catalog().any(node, Probes.ONLY_PARTITIONS_CONSTRAINTS)) {
      ddl.guard(PendingDdl.drop(node), () -> ddl.change(node, statement + " CASCADE"));
    } else if (item.kind() == Kind.LINK) {
      new InheritedConstraints(graph, ddl).around(node, () -> detach(node, statement));
    } else {
      ddl.guard(PendingDdl.drop(node), () -> ddl.change(node, statement));
    }
  }

  /** A partition cannot leave while rows refer to it, and rows on either side may be stale. */
  private void detach(Node link, String statement) throws SQLException {
    if (ddl.attempt(() -> ddl.change(link, statement)).isEmpty()) {
      return;
    }
    List<Node> keys =
        graph.ancestry(graph.parent(link)).stream()
            .flatMap(parent -> graph.users(parent).stream())
            .filter(this::isStaleKey)
            .toList();
    for (Node key : keys) {
      undo(key);
    }
    ddl.guard(PendingDdl.drop(link), () -> ddl.change(link, statement));
  }

  /** Whether it is a foreign key that stale rows would fail if it were checked again. */
  boolean isStaleKey(Node node) {
    return node.applied != null
        && node.is(Kind.FOREIGN_KEY)
        && graph.needs(node).stream()
            .flatMap(table -> graph.subtree(table).stream())
            .anyMatch(Node::stale);
  }

  /** One that stays is remembered by its name, for a successor to bring in line. */
  private void dropTable(Node table, String statement) throws SQLException {
    boolean dropped =
        ddl.guard(
            PendingDdl.drop(table),
            () -> {
              ownership.release(table);
              ddl.change(table, statement);
            });
    if (!dropped) {
      LeftoverRegistry.keep(graph, table.where(), LeftoverRegistry.of(graph, table));
    }
  }

  private void spare(Node node) throws SQLException {
    if (node.is(Kind.SEQUENCE)) {
      // Else it would go with the column that the source's belonged to.
      ddl.change(node, "ALTER " + node.have().address() + " OWNED BY NONE");
    }
    warnOfStay(node, "it was there before the source's");
  }

  private void warnOfStay(Node node, String reason) {
    ddl.warn(
        "The source has dropped %s, but it stays on the target: %s"
            .formatted(graph.names().label(node), reason));
  }

  /** Going over to soft deletes lifts NOT NULL, but not from a primary key or an identity. */
  private void relax(Node notNull, String statement) throws SQLException {
    Node owner = graph.owner(notNull);
    if (wantedColumn(owner, notNull).isPresent()) {
      Optional<SchemaException> failure = ddl.attempt(() -> ddl.change(notNull, statement));
      if (failure.isPresent() && !SqlStates.is(failure.get(), "42P16", "42601")) {
        ddl.refuse(failure.get().leaving(Json.write(PendingDdl.drop(notNull))));
      }
    }
  }

  private boolean isShared(Node node) throws SQLException {
    Place place = node.where();
    if (node.is(Kind.SCHEMA)) {
      return place.name().equals("public")
          || graph.all().stream()
              .anyMatch(it -> it.is(Kind.SCHEMA) && it.wanted != null && place.equals(it.place));
    }
    return !place.schema().isEmpty() && store.otherLog(place.schema(), place.name()).isPresent();
  }

  /** One that a parent still gives cannot go; those that children only had from it go along. */
  private void dropConstraint(Node node) throws SQLException {
    Node owner = graph.owner(node);
    for (Node table : graph.subtree(owner)) {
      boolean hasOwn =
          !table.equals(owner)
              && (!node.is(Kind.CONSTRAINT)
                  || graph.users(table).stream()
                      .anyMatch(it -> isPart(it, table) && node.where().equals(it.place)));
      String own = Probes.constraint(table.id) + " AND coninhcount = 0";
      if (table.applied != null && !hasOwn && ddl.catalog().any(node, own)) {
        ddl.change(
            node,
            "ALTER TABLE %s DROP CONSTRAINT %s"
                .formatted(Template.name(table.id), Template.bare(Template.SELF)));
      }
    }
  }

  /** A partitioned table's takes its partitions' along; those that are to stay are set again. */
  private void dropNotNull(Node rule) throws SQLException {
    Node owner = graph.owner(rule);
    Optional<String> column = wantedColumn(owner, rule);
    if (column.isEmpty()) {
      return;
    }
    ddl.change(rule, rule.have().statements().drop());
    for (Node table : owner.holdsRows() ? Set.<Node>of() : graph.subtree(owner)) {
      graph.users(table).stream()
          .filter(it -> it.is(Kind.NOT_NULL) && it.wanted != null && !it.equals(rule))
          .filter(it -> wantedColumn(table, it).equals(column))
          .forEach(graph::forget);
    }
  }

  /** The name of the column that a rule is about, unless that goes too. */
  private static Optional<String> wantedColumn(Node table, Node rule) {
    return Stream.ofNullable(table.wanted)
        .flatMap(item -> item.columns().stream())
        .filter(column -> rule.have().mentions(table.id, column.id()))
        .map(Column::name)
        .findAny();
  }
}
