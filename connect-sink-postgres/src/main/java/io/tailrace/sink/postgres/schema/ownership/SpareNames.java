package io.tailrace.sink.postgres.schema.ownership;

import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.ConstraintDetails;
import io.tailrace.postgres.description.SequenceDetails;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.model.Probes;
import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Indexes and sequences share a schema's names, and keep theirs when their table is renamed. Where
 * one of the user's tables holds such a name, the log's object goes by a spare one.
 */
public record SpareNames(SchemaGraph graph, DdlExecutor ddl, TableOwnership ownership) {
  private static final String HELD =
      """
      SELECT FROM (
        SELECT indrelid FROM pg_index WHERE indexrelid = %1$s
        UNION ALL
        SELECT refobjid FROM pg_sequence JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = seqrelid
        WHERE seqrelid = %1$s AND deptype IN ('a', 'i')) holders (holder)
      WHERE holder IS DISTINCT FROM %2$s AND NOT %3$s""";

  public static String of(String name) {
    return Naming.SAME.name(name + "_mirror");
  }

  /** The place, or the spare one if it is held. An empty schema stands for the node's table's. */
  public Place choose(Node node, Place place) throws SQLException {
    return isHeld(node, place) ? new Place(place.schema(), of(place.name())) : place;
  }

  /**
   * The id of a sequence's table, if the table that holds its name may yet be taken over as that.
   */
  public Optional<String> awaitedTable(Node node, Place place) throws SQLException {
    Node table = node.is(Kind.SEQUENCE) ? table(node) : null;
    return table != null && table.wanted != null && table.applied == null && isHeld(node, place)
        ? Optional.of(table.id)
        : Optional.empty();
  }

  /** A sequence cannot be made under the name of a type, but it can be renamed to it. */
  public void createSequence(Node node, DdlExecutor.Work create) throws SQLException {
    if (!ddl.catalog().any(node, Probes.TYPE)) {
      create.run();
      return;
    }
    Place place = node.where();
    graph.place(node, new Place(place.schema(), "tailrace_sequence_" + node.id));
    try {
      create.run();
      ddl.change(node, "ALTER " + node.want().address() + " RENAME TO " + Quote.name(place.name()));
    } finally {
      graph.place(node, place);
    }
  }

  private boolean isHeld(Node node, Place place) throws SQLException {
    boolean relation =
        switch (node.item().kind()) {
          case KEY, INDEX, SEQUENCE -> !place.name().isEmpty();
          case CONSTRAINT -> !(node.details() instanceof ConstraintDetails);
          default -> false;
        };
    if (!relation) {
      return false;
    }
    Node table = table(node);
    Place own = table == null ? null : table.place;
    Place name =
        own != null && place.schema().isEmpty() ? new Place(own.schema(), place.name()) : place;
    String query =
        HELD.formatted(
            Probes.oid(name), own == null ? "NULL" : Probes.oid(own), ownership.owns("holder"));
    return ddl.catalog().any(query);
  }

  private @Nullable Node table(Node node) {
    return graph.find(
        node.details() instanceof SequenceDetails sequence && sequence.owner() != null
            ? sequence.owner().table()
            : node.item().owner());
  }
}
