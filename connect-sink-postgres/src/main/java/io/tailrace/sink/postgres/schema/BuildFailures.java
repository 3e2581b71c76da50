package io.tailrace.sink.postgres.schema;

import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.sink.postgres.schema.containment.ConstraintViolations;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.containment.UnsupportedObjects;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.Readiness;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.ownership.NameClaims;
import io.tailrace.sink.postgres.schema.safety.TargetExtensions;
import io.tailrace.sink.postgres.schema.translate.RowTypeItems;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Decides what becomes of an object that the target should not get, or has refused: it is left out,
 * kept as NOT VALID, tried again later, or quarantined.
 */
public final class BuildFailures {
  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final NameClaims claims;
  private final TargetExtensions extensions;
  private final UnsupportedObjects unsupported;
  private final ConstraintViolations violations;

  /** The indexes that have failed once, and get a second try. */
  private final Set<Node> postponed = new HashSet<>();

  public BuildFailures(
      SchemaGraph graph,
      DdlExecutor ddl,
      NameClaims claims,
      TargetExtensions extensions,
      UnsupportedObjects unsupported,
      ConstraintViolations violations) {
    this.graph = graph;
    this.ddl = ddl;
    this.claims = claims;
    this.extensions = extensions;
    this.unsupported = unsupported;
    this.violations = violations;
  }

  /** Why the target must go without an object, although its statement might well succeed. */
  public Optional<String> objection(Node node) throws SQLException {
    if (!node.want().kind().rebuildable() || node.is(Kind.KEY)) {
      return Optional.empty();
    }
    Optional<String> objection =
        extensions.usedBy(node)
            ? extensions.objection(node, node.want().statements().create())
            : Optional.empty();
    if (objection.isEmpty() && RuleLifter.mayRefuseRows(graph, node)) {
      objection =
          ddl.functions()
              .writer(node)
              .map(graph.names()::label)
              .map("it runs %s, which would change rows a second time"::formatted);
    }
    return objection.isPresent() ? objection : unsupported.missingCast(node);
  }

  /** Runs the creation of an object, and contains a failure as far as its kind allows. */
  public void create(Node node, DdlExecutor.Work create) throws SQLException {
    if (node.details() instanceof IndexDetails && !node.is(Kind.KEY)) {
      createIndex(node, create);
    } else if (isDispensable(node)) {
      Optional<SchemaException> failure = ddl.attempt(create);
      if (failure.isPresent()) {
        contain(node, failure.get());
      }
    } else {
      ddl.guard(create);
    }
  }

  /**
   * An index also takes in deleted rows that some transaction can still see, and those may be too
   * long for it or fail its expression. On the source they were gone, so it is tried again.
   */
  private void createIndex(Node node, DdlExecutor.Work create) throws SQLException {
    boolean again = postponed.remove(node);
    boolean rowsMayLinger = again && ddl.catalog().any(Probes.OTHER_TRANSACTIONS);
    SchemaException failure = ddl.attempt(create).orElse(null);
    if (failure == null) {
      return;
    }
    boolean byRows = SqlStates.is(failure, "22", "54", "P0");
    if (byRows && !again) {
      postponed.add(node);
      graph.waitFor(node, Readiness.COMMIT);
    } else if (byRows && rowsMayLinger && !RuleLifter.mayRefuseRows(graph, node)) {
      throw new SQLException(
          "%s waits for the target's open transactions, which may keep deleted rows that it refuses: %s"
              .formatted(graph.names().label(node), failure.reason()),
          "55P03",
          failure);
    } else {
      contain(node, failure);
    }
  }

  /** Whether a PostgreSQL source's object can be left out if the target cannot create it. */
  private static boolean isDispensable(Node node) {
    return switch (node.want().kind()) {
      case SCHEMA, ENUM, NOT_NULL, SEQUENCE, LINK, COMMENT, SEQUENCE_VALUE -> false;
      case KEY -> node.details() != null;
      // Row security and identities are settings too.
      case SETTING -> node.want().strict() || node.id.startsWith(node.want().owner() + " default");
      default -> true;
    };
  }

  /** Deals with a statement that has failed and been undone. */
  public void contain(Node node, SchemaException failure) throws SQLException {
    if (SqlStates.is(failure, "42809")
        && graph.needs(node).stream().anyMatch(BuildFailures::isOnlyRowType)) {
      unsupported.leaveOut(node, "it needs a relation of which the target has only the row type");
      return;
    }
    if (violations.explain(node, failure)) {
      violations.concede(node, failure);
      return;
    }
    Optional<String> reason =
        SqlStates.is(failure, "42P07") && node.place != null
            ? claims.collisionOfRelation(node, graph.names().qualified(node))
            : unsupported.explain(node, failure);
    if (reason.isPresent()) {
      unsupported.leaveOut(node, reason.get());
    } else {
      ddl.refuse(failure);
    }
  }

  private static boolean isOnlyRowType(Node relation) {
    return RowTypeItems.isOnDemand(relation) && relation.is(Kind.COMPOSITE);
  }
}
