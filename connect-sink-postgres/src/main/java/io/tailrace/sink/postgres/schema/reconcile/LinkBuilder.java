package io.tailrace.sink.postgres.schema.reconcile;

import static java.util.Objects.requireNonNull;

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
import io.tailrace.sink.postgres.schema.model.Probes;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.oid.OidTranslator;
import io.tailrace.sink.postgres.schema.translate.Draft;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Makes a table a partition or a child of another, and deals with what stands in the way. */
public final class LinkBuilder {
  private final SchemaGraph graph;
  private final DdlExecutor ddl;
  private final Teardown teardown;
  private final OidTranslator oids;
  private final UnsupportedObjects unsupported;
  private final RuleLifter lifter;

  /** The links that have failed once, and get a second try. */
  private final Set<Node> postponed = new HashSet<>();

  public LinkBuilder(
      SchemaGraph graph,
      DdlExecutor ddl,
      Teardown teardown,
      OidTranslator oids,
      UnsupportedObjects unsupported,
      RuleLifter lifter) {
    this.graph = graph;
    this.ddl = ddl;
    this.teardown = teardown;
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
    if (!again && new PartitionIndexMatcher(graph, ddl, teardown).dropShadowingKeys(link)) {
      postponed.add(link);
      graph.revisit(link);
      return;
    }
    boolean byNames = link.want().statements().create().contains(Draft.NAME_CAST);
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
    for (Node part : graph.users(graph.owner(link))) {
      if (part.is(Kind.KEY)) {
        teardown.undo(part);
      }
    }
    postponed.add(link);
    graph.revisit(link);
  }

  /** A child must have its parent's checks first, and the source does not describe those. */
  void inheritChecks(Node link) throws SQLException {
    String child = requireNonNull(link.want().owner());
    String lacking =
        """
        SELECT format('%%I %%s', conname, pg_get_constraintdef(oid)) FROM pg_constraint p
        WHERE conrelid = %s AND contype = 'c' AND NOT connoinherit AND NOT EXISTS (
          SELECT FROM pg_constraint c WHERE c.conrelid = %s AND c.conname = p.conname)"""
            .formatted(Probes.oid(link.want().uses().get(0)), Probes.oid(child));
    for (String check : ddl.catalog().values(link, lacking)) {
      ddl.change(link, "ALTER TABLE " + Template.name(child) + " ADD CONSTRAINT " + check);
    }
  }
}
