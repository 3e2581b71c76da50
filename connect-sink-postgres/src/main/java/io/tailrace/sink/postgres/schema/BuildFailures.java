package io.tailrace.sink.postgres.schema;

import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.IndexDetails;
import io.tailrace.sink.postgres.schema.containment.PartitionMismatches;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.Readiness;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.Trait;
import io.tailrace.sink.postgres.schema.translate.RowTypeItems;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Decides what becomes of an object that the target should not get, or has refused: it is left out,
 * kept as NOT VALID, tried again later, or quarantined.
 */
final class BuildFailures {
  private final SchemaComponents parts;
  private final SchemaGraph graph;
  private final DdlExecutor ddl;

  /** The indexes and links that have failed once, and get a second try. */
  private final Set<Node> postponed = new HashSet<>();

  BuildFailures(SchemaComponents parts) {
    this.parts = parts;
    this.graph = parts.graph;
    this.ddl = parts.ddl;
  }

  /** Why the target must go without an object, although its statement might well succeed. */
  Optional<String> objection(Node node) throws SQLException {
    if (!node.want().kind().rebuildable() || node.is(Kind.KEY)) {
      return Optional.empty();
    }
    Optional<String> objection =
        parts.extensions.usedBy(node)
            ? parts.extensions.objection(node, node.want().statements().create())
            : Optional.empty();
    if (objection.isEmpty() && RuleLifter.mayRefuseRows(graph, node)) {
      objection =
          ddl.functions()
              .writer(node)
              .map(graph.names()::label)
              .map("it runs %s, which would change rows a second time"::formatted);
    }
    return objection.isPresent() ? objection : parts.unsupported.missingCast(node);
  }

  /** Runs the creation of an object, and contains a failure as far as its kind allows. */
  void create(Node node, DdlExecutor.Work create) throws SQLException {
    if (node.is(Kind.LINK)) {
      attach(node, create);
    } else if (node.details() instanceof IndexDetails && !node.is(Kind.KEY)) {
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

  /**
   * Each index of a parent takes the oldest of a new partition's that fits. If a plain unique one
   * takes the key's, none is left for the parent's key; so the partition's key is made the newest.
   */
  private void attach(Node link, DdlExecutor.Work create) throws SQLException {
    boolean again = postponed.remove(link);
    if (!again && parts.indexes.dropShadowingKeys(link)) {
      postponed.add(link);
      graph.revisit(link);
      return;
    }
    boolean byNames = link.want().has(Trait.BOUND_NAMES_RELATIONS);
    if (byNames) {
      parts.oids.rewriteNow();
    }
    Optional<SchemaException> failure = ddl.attempt(create);
    if (failure.isEmpty()) {
      return;
    }
    if (byNames && SqlStates.is(failure.get(), "42P01", "3F000", "42P17", "23514")) {
      Node partition = graph.owner(link);
      throw TableFailures.broken(
          graph,
          partition,
          "its bound names relations, and the target refuses it: %s. Give the target what it names, and run `tailrace resync` for the table. Or drop or exclude the table."
              .formatted(failure.get().reason()));
    }
    Optional<String> misplaced = new PartitionMismatches(graph, ddl).ofLink(link, failure.get());
    if (misplaced.isPresent()) {
      parts.unsupported.leaveOut(link, misplaced.get());
      return;
    }
    if (again || !SqlStates.is(failure.get(), "42P16")) {
      while (failure.isPresent() && parts.lifter.makeWayFor(link, failure.get())) {
        failure = ddl.attempt(create);
      }
      if (failure.isPresent()) {
        ddl.refuse(failure.get());
      }
      return;
    }
    parts.teardown.undo(
        graph.users(graph.owner(link)).stream().filter(it -> it.is(Kind.KEY)).toList());
    postponed.add(link);
    graph.revisit(link);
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
  void contain(Node node, SchemaException failure) throws SQLException {
    if (SqlStates.is(failure, "42809")
        && graph.needs(node).stream().anyMatch(BuildFailures::isOnlyRowType)) {
      parts.unsupported.leaveOut(
          node, "it needs a relation of which the target has only the row type");
      return;
    }
    if (parts.violations.explain(node, failure)) {
      parts.violations.concede(node, failure);
      return;
    }
    Optional<String> reason =
        SqlStates.is(failure, "42P07") && node.place != null
            ? parts.claims.collisionOfRelation(node, graph.names().qualified(node))
            : parts.unsupported.explain(node, failure);
    if (reason.isPresent()) {
      parts.unsupported.leaveOut(node, reason.get());
    } else {
      ddl.refuse(failure);
    }
  }

  private static boolean isOnlyRowType(Node relation) {
    return RowTypeItems.isOnDemand(relation) && relation.is(Kind.COMPOSITE);
  }
}
