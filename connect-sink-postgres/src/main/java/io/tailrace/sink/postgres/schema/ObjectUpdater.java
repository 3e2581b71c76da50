package io.tailrace.sink.postgres.schema;

import io.tailrace.sink.postgres.schema.apply.ColumnApplier;
import io.tailrace.sink.postgres.schema.apply.ObjectApplier;
import io.tailrace.sink.postgres.schema.apply.RowTypeApplier;
import io.tailrace.sink.postgres.schema.apply.TableCreator;
import io.tailrace.sink.postgres.schema.apply.Teardown;
import io.tailrace.sink.postgres.schema.containment.UnsupportedObjects;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.safety.TargetExtensions;
import io.tailrace.sink.postgres.schema.translate.RowTypeItems;
import java.sql.SQLException;
import java.util.Optional;

/** Brings an object that the target has in line with its wanted item. */
public record ObjectUpdater(
    SchemaGraph graph,
    DdlExecutor ddl,
    ObjectApplier applier,
    TableCreator tables,
    ColumnApplier columns,
    RowTypeApplier rowTypes,
    Teardown teardown,
    TargetExtensions extensions,
    BuildFailures failures,
    UnsupportedObjects unsupported) {

  /**
   * @param replacing it is a table whose rows are about to be replaced
   */
  void alter(Node node, boolean replacing) throws SQLException {
    Kind kind = node.want().kind();
    if (RowTypeItems.isShell(node.want())) {
      ddl.guard(() -> rowTypes.makeShell(node));
    } else if (kind == Kind.COMPOSITE) {
      Item before = node.have();
      Optional<SchemaException> failure = ddl.attempt(() -> columns.reshape(node, replacing));
      if (failure.isPresent()) {
        graph.apply(node, before);
        failures.contain(node, failure.get());
      }
    } else if (kind == Kind.TABLE && TableFailures.below(graph, node).isEmpty()) {
      tables.reshapeEmpty(node, extensions.objectionTo(node, graph.names().label(node)));
    } else if (kind.relation()) {
      extensions.requireHarmless(node, graph.names().label(node));
      columns.reshape(node, replacing);
    } else if (isCode(node)) {
      replaceCode(node);
    } else {
      ddl.guard(() -> applier.alter(node));
    }
  }

  /**
   * For an object that has to wait. If its new definition will never come, the old one must not go
   * on showing or computing what the source's no longer does.
   */
  void withdraw(Node node) throws SQLException {
    if (node.applied != null && isCode(node) && unsupported.isHopeless(node)) {
      teardown.undoUnlessHeld(node);
    }
  }

  private static boolean isCode(Node node) {
    return node.is(Kind.VIEW) || node.is(Kind.FUNCTION);
  }

  /**
   * What cannot be replaced in place, such as a view with a renamed column, is created anew. A
   * function that a table needs stays as it was, and is kept from computing generated columns.
   */
  private void replaceCode(Node node) throws SQLException {
    Optional<String> objection = failures.objection(node);
    if (objection.isPresent()) {
      if (!teardown.undoUnlessHeld(node)) {
        unsupported.leaveOut(node, objection.get());
      }
      return;
    }
    Optional<SchemaException> failure = ddl.attempt(() -> applier.alter(node));
    if (failure.isPresent() && !teardown.undoUnlessHeld(node)) {
      failures.contain(node, failure.get());
    }
  }
}
