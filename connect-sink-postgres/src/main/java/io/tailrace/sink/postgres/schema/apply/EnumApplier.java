package io.tailrace.sink.postgres.schema.apply;

import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.ownership.PreexistingObjects;
import io.tailrace.sink.postgres.schema.plan.DdlStep;
import io.tailrace.sink.postgres.schema.plan.EnumPlanner;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;

/** Creates enums and follows their labels. The transaction that adds a label cannot use it. */
public final class EnumApplier {
  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final Teardown teardown;
  private final PreexistingObjects objects;

  /** The enums that the open transaction has created, and those that it has added labels to. */
  private final Set<String> created = new HashSet<>();

  private final Set<String> extended = new HashSet<>();

  public EnumApplier(
      SchemaGraph graph, DdlExecutor ddl, Teardown teardown, PreexistingObjects objects) {
    this.graph = graph;
    this.ddl = ddl;
    this.teardown = teardown;
    this.objects = objects;
  }

  /** A live view of the ids of the enums with labels that cannot be used before a commit. */
  public Set<String> uncommitted() {
    return extended;
  }

  public void committed() {
    created.clear();
    extended.clear();
  }

  void create(Node type) throws SQLException {
    if (ddl.catalog().any(type, Probes.TYPE)) {
      addLabels(type);
    } else {
      ddl.execute(EnumPlanner.create(type));
      created.add(type.id);
    }
  }

  public void alter(Node type) throws SQLException {
    // Created anew, it has all its labels in use at once.
    if (created.contains(type.id) && teardown.undoUnlessHeld(type)) {
      return;
    }
    for (DdlStep rename : EnumPlanner.renameLabels(type)) {
      objects.requireOurs(type);
      ddl.execute(rename);
    }
    addLabels(type);
    graph.reshape(type, type.want().members());
  }

  private void addLabels(Node type) throws SQLException {
    for (DdlStep add : EnumPlanner.addLabels(type, ddl.catalog().values(type, Probes.LABELS))) {
      ddl.execute(add);
      extended.add(type.id);
    }
  }
}
