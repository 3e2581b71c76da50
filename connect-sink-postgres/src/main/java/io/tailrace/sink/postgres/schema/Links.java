package io.tailrace.sink.postgres.schema;

import static java.util.Objects.requireNonNull;

import io.tailrace.postgres.SqlStates;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** Makes a table a partition or a child of another, and deals with what stands in the way. */
final class Links {
  private final Graph graph;
  private final Commands commands;
  private final Teardown teardown;
  private final ValueNames names;
  private final Shortages shortages;
  private final Suspects suspects;

  /** The links that have failed once, and get a second try. */
  private final Set<Node> postponed = new HashSet<>();

  Links(
      Graph graph,
      Commands commands,
      Teardown teardown,
      ValueNames names,
      Shortages shortages,
      Suspects suspects) {
    this.graph = graph;
    this.commands = commands;
    this.teardown = teardown;
    this.names = names;
    this.shortages = shortages;
    this.suspects = suspects;
  }

  /**
   * Each index of a parent takes the oldest of a new partition's that fits. If a plain unique one
   * takes the key's, none is left for the parent's key; so the partition's key is made the newest.
   *
   * @param make runs the link's statement
   */
  void attach(Node link, Commands.Step make) throws SQLException {
    boolean again = postponed.remove(link);
    if (!again && new PartitionIndexes(graph, commands, teardown).dropShadowingKeys(link)) {
      postponed.add(link);
      graph.revisit(link);
      return;
    }
    boolean byNames = link.want().statements().create().contains(Draft.NAME_CAST);
    if (byNames) {
      names.catchUp();
    }
    Optional<SchemaException> failure = commands.attempt(make);
    if (failure.isEmpty()) {
      return;
    }
    if (byNames && SqlStates.is(failure.get(), "42P01", "3F000", "42P17", "23514")) {
      Node partition = graph.node(requireNonNull(link.want().owner()));
      throw TableFailures.broken(
          graph,
          partition,
          graph.names().label(partition),
          "its bound names relations, and the target refuses it: %s. Give the target what it names, and run `tailrace resync` for the table. Or drop or exclude the table."
              .formatted(failure.get().reason()));
    }
    Optional<String> misplaced = new Misplacements(graph, commands).ofLink(link, failure.get());
    if (misplaced.isPresent()) {
      shortages.leaveOut(link, misplaced.get());
      return;
    }
    if (again || !SqlStates.is(failure.get(), "42P16")) {
      while (failure.isPresent() && suspects.makeWayFor(link, failure.get())) {
        failure = commands.attempt(make);
      }
      if (failure.isPresent()) {
        commands.refuse(failure.get());
      }
      return;
    }
    for (Node part : graph.users(graph.node(requireNonNull(link.want().owner())))) {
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
    for (String check : commands.catalog().values(link, lacking)) {
      commands.change(link, "ALTER TABLE " + Template.name(child) + " ADD CONSTRAINT " + check);
    }
  }
}
