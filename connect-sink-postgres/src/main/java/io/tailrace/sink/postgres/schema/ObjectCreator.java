package io.tailrace.sink.postgres.schema;

import io.tailrace.sink.postgres.schema.apply.ObjectApplier;
import io.tailrace.sink.postgres.schema.apply.RowTypeApplier;
import io.tailrace.sink.postgres.schema.apply.TableCreator;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.containment.UnsupportedObjects;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.ownership.NameClaims;
import io.tailrace.sink.postgres.schema.ownership.PreexistingObjects;
import io.tailrace.sink.postgres.schema.ownership.SpareNames;
import io.tailrace.sink.postgres.schema.safety.FunctionPrivileges;
import io.tailrace.sink.postgres.schema.safety.TargetExtensions;
import io.tailrace.sink.postgres.schema.translate.RowTypeItems;
import java.sql.SQLException;
import java.util.Optional;

/** Finds a place for an object whose turn has come, and has it created there. */
public record ObjectCreator(
    SchemaGraph graph,
    DdlExecutor ddl,
    ObjectApplier applier,
    TableCreator tables,
    RowTypeApplier rowTypes,
    LinkBuilder links,
    NameClaims claims,
    SpareNames spares,
    PreexistingObjects objects,
    TargetExtensions extensions,
    FunctionPrivileges privileges,
    BuildFailures failures,
    UnsupportedObjects unsupported,
    RuleLifter lifter) {

  void create(Node node) throws SQLException {
    if (node.is(Kind.TABLE)) {
      tables.establishEmpty(node, extensions.objectionTo(node, graph.names().label(node)));
      return;
    }
    if (lifter.isLifted(node) || !place(node)) {
      return;
    }
    try {
      Optional<String> objection = failures.objection(node);
      if (objection.isPresent()) {
        unsupported.leaveOut(node, objection.get());
      } else if (node.is(Kind.EXTENSION)) {
        // Only the tables that use an extension depend on it, and they say so when it is missing.
        String remedy = ". If it is needed, install it on the target and restart the task";
        extensions.provide(node).ifPresent(reason -> unsupported.leaveOut(node, reason + remedy));
      } else if (RowTypeItems.isShell(node.want())) {
        ddl.guard(() -> rowTypes.makeShell(node));
      } else if (node.is(Kind.LINK)) {
        links.attach(node, () -> applier.create(node));
      } else {
        failures.create(node, () -> applier.create(node));
      }
      if (node.is(Kind.FUNCTION) && node.applied != null) {
        privileges.made(node);
      }
    } finally {
      if (node.applied == null) {
        node.place = null;
      }
    }
  }

  /** Returns whether the target has taken it. */
  boolean tryCreate(Node node) throws SQLException {
    return ddl.attempt(() -> create(node)).isEmpty() && node.applied != null;
  }

  /** Returns false if the object cannot have its name, or not yet. */
  private boolean place(Node node) throws SQLException {
    Place place = graph.names().destination(node).orElseThrow();
    Optional<String> collision = claims.collisionOfOther(node, place);
    if (collision.isPresent()) {
      unsupported.leaveOut(node, collision.get());
      return false;
    }
    Optional<String> table = spares.awaitedTable(node, place);
    if (table.isPresent()) {
      graph.waitFor(node, table.get());
      return false;
    }
    graph.place(node, spares.choose(node, place));
    // Each lock takes room on the server, and a column's sequence is no other log's.
    if (node.want().owner() == null && graph.find(ItemIds.ownership(node.id)) == null) {
      ddl.reserve(node.want().name());
    }
    objects.detect(node);
    return true;
  }
}
