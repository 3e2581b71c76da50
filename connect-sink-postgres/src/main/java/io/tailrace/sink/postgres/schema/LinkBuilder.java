package io.tailrace.sink.postgres.schema;

import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.schema.apply.PartitionIndexMatcher;
import io.tailrace.sink.postgres.schema.apply.Teardown;
import io.tailrace.sink.postgres.schema.containment.PartitionMismatches;
import io.tailrace.sink.postgres.schema.containment.RuleLifter;
import io.tailrace.sink.postgres.schema.containment.UnsupportedObjects;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.Trait;
import io.tailrace.sink.postgres.schema.oid.OidTranslator;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Makes a table a partition or a child of another, and deals with what stands in the way. */
public final class LinkBuilder {
  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final Teardown teardown;
  private final PartitionIndexMatcher indexes;
  private final OidTranslator oids;
  private final UnsupportedObjects unsupported;
  private final RuleLifter lifter;

  /** The links that have failed once, and get a second try. */
  private final Set<Node> postponed = new HashSet<>();

  public LinkBuilder(
      SchemaGraph graph,
      DdlExecutor ddl,
      Teardown teardown,
      PartitionIndexMatcher indexes,
      OidTranslator oids,
      UnsupportedObjects unsupported,
      RuleLifter lifter) {
    this.graph = graph;
    this.ddl = ddl;
    this.teardown = teardown;
    this.indexes = indexes;
    this.oids = oids;
    this.unsupported = unsupported;
    this.lifter = lifter;
  }

  /**
   * Each index of a parent takes the oldest of a new partition's that fits. If a plain unique one
   * takes the key's, none is left for the parent's key; so the partition's key is made the newest.
   *
   * @param make runs the link's statement
   */
  void attach(Node link, DdlExecutor.Work make) throws SQLException {
    boolean again = postponed.remove(link);
    if (!again && indexes.dropShadowingKeys(link)) {
      postponed.add(link);
      graph.revisit(link);
      return;
    }
    boolean byNames = link.want().has(Trait.BOUND_NAMES_RELATIONS);
    if (byNames) {
      oids.rewriteNow();
    }
    Optional<SchemaException> failure = ddl.attempt(make);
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
      unsupported.leaveOut(link, misplaced.get());
      return;
    }
    if (again || !SqlStates.is(failure.get(), "42P16")) {
      while (failure.isPresent() && lifter.makeWayFor(link, failure.get())) {
        failure = ddl.attempt(make);
      }
      if (failure.isPresent()) {
        ddl.refuse(failure.get());
      }
      return;
    }
    teardown.undo(graph.users(graph.owner(link)).stream().filter(it -> it.is(Kind.KEY)).toList());
    postponed.add(link);
    graph.revisit(link);
  }
}
