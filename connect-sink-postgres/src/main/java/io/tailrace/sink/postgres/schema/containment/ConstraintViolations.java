package io.tailrace.sink.postgres.schema.containment;

import io.tailrace.core.model.Description;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.ConstraintDetails;
import io.tailrace.postgres.description.Details;
import io.tailrace.postgres.description.TableDetails;
import io.tailrace.sink.postgres.schema.apply.ObjectApplier;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.ServerErrors;
import io.tailrace.sink.postgres.schema.plan.ScriptPlanner;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Decides what becomes of a constraint or an index that cannot be built on the rows. A source may
 * hold rows that break its own rules, and its rows are the truth. Only where it cannot have them
 * must the target's rows have drifted.
 */
public final class ConstraintViolations {

  /** Types whose order and text depend on no locale and no session's setting. */
  private static final Pattern PORTABLE =
      Pattern.compile("smallint|integer|bigint|numeric(\\(.*\\))?|boolean|uuid");

  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final ObjectApplier applier;
  private final UnsupportedObjects unsupported;

  /**
   * The ids of the constraints that the source has checked against the rows of this very moment.
   */
  private final Set<String> proven = new HashSet<>();

  public ConstraintViolations(
      SchemaGraph graph, DdlExecutor ddl, ObjectApplier applier, UnsupportedObjects unsupported) {
    this.applier = applier;
    this.graph = graph;
    this.ddl = ddl;
    this.unsupported = unsupported;
  }

  /**
   * Notes the constraints that the source has just added to live tables, before their descriptions
   * are taken in. A change of type or of partitions gives a new id without checking the rows.
   */
  public void noteAdded(List<Description> descriptions) {
    proven.clear();
    for (Description description : descriptions) {
      Node known = graph.find(description.id());
      if ((known == null || known.source == null)
          && description instanceof Description.Other
          && Details.of(description).orElse(null) instanceof ConstraintDetails added
          && isLiveAndAlone(added.owner())
          && (added.references() == null
              ? RuleLifter.isPure(added) && readsOnlyPortableColumns(added)
              : isLiveAndAlone(added.references()))
          && graph.parts(graph.node(added.owner())).stream()
              .noneMatch(
                  it ->
                      it.details() instanceof ConstraintDetails old
                          && old.name().equals(added.name()))) {
        proven.add(description.id());
      }
    }
  }

  /** Any other check may pass a row on the source, and refuse the same row here. */
  private boolean readsOnlyPortableColumns(ConstraintDetails check) {
    Set<String> words = RuleLifter.words(check.definition().sql());
    return graph.node(check.owner()).details() instanceof TableDetails table
        && table.columns().stream()
            .filter(column -> words.contains(column.name()))
            .allMatch(column -> PORTABLE.matcher(column.type().sql()).matches());
  }

  /** The rows may now change. */
  public void forgetAdded() {
    proven.clear();
  }

  private boolean isLiveAndAlone(String id) {
    Node table = graph.find(id);
    return table != null
        && table.live
        && graph.linksUp(table).isEmpty()
        && graph.linksDown(table).isEmpty();
  }

  /** Whether the source's own rows or code may have made a statement fail. */
  public boolean explain(Node node, SchemaException failure) throws SQLException {
    if (proven.contains(node.id) || failure.statement() == null) {
      return false;
    }
    if (node.is(Kind.FOREIGN_KEY)) {
      return SqlStates.is(failure, "23503");
    }
    // A function can raise any error, but these are about the statement's own object.
    return RuleLifter.mayRefuseRows(graph, node)
        && !SqlStates.is(failure, "42501", "42P07", "42710", "42703")
        && unsupported.hasItsNeeds(node);
  }

  /** Keeps a constraint as NOT VALID, or else leaves it out. */
  public void concede(Node node, SchemaException failure) throws SQLException {
    awaitChange(node);
    if (SqlStates.is(failure, "42", "3F", "0A") && !SqlStates.is(failure, "42P17")) {
      unsupported.leaveOut(node, failure.reason());
      return;
    }
    String reason = "rows break it (" + ServerErrors.headline(failure) + ")";
    if (!(node.details() instanceof ConstraintDetails)
        || node.is(Kind.DOMAIN_CONSTRAINT)
        || !addUnvalidated(node)) {
      unsupported.leaveOut(node, reason);
      return;
    }
    graph.apply(node, node.want());
    node.violation = unvalidated(reason);
    ddl.warn("Did not validate " + graph.names().label(node) + ": " + reason);
  }

  /** The rows that break a rule may leave with their partition. */
  private void awaitChange(Node rule) throws SQLException {
    ddl.functions().awaitNames(rule);
    graph.subtree(graph.owner(rule)).stream()
        .flatMap(table -> graph.linksDown(table).stream())
        .filter(link -> link.applied != null)
        .forEach(link -> graph.waitFor(rule, link.id));
  }

  static String unvalidated(String reason) {
    return reason + ", so it is NOT VALID on the target until its table is copied again";
  }

  private boolean addUnvalidated(Node node) throws SQLException {
    return ddl.catalog().any(node, node.want().statements().exists())
        || ddl.execute(ScriptPlanner.addUnvalidated(node)).isEmpty();
  }

  /** Tries again a constraint that was kept as NOT VALID. */
  public void revalidate(Node constraint) throws SQLException {
    Optional<SchemaException> failure = ddl.attempt(() -> applier.validate(constraint));
    if (failure.isEmpty()) {
      constraint.violation = null;
      graph.touch(constraint);
    } else {
      awaitChange(constraint);
    }
  }
}
