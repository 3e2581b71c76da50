package io.tailrace.sink.postgres.schema.oid;

import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.description.FunctionDetails;
import io.tailrace.postgres.description.ViewDetails;
import io.tailrace.sink.postgres.config.DdlMode;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.graph.TableFailures;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.oid.ReferentResolver.Referent;
import io.tailrace.sink.postgres.schema.translate.RegType;
import java.util.List;

/** The causes for which a value that names an object breaks its table. */
record OidFailures(SchemaGraph graph, ReferentResolver referents, DdlMode mode) {
  private static final String OR_AVOID =
      "change the rows that hold it, or put the column into columns.exclude";

  /** For a described object, or one that was. */
  TableException lost(Node table, String column, Referent referent) {
    Node object = graph.find(referent.id());
    if (object == null || object.source == null) {
      return broken(
          table,
          "its column %s names a type that the source has dropped, and the target cannot tell the number that is left. Run"
              .formatted(column));
    }
    boolean code =
        object.details() instanceof ViewDetails || object.details() instanceof FunctionDetails;
    return refused(
        table,
        column,
        referents.label(referent),
        "which is not carried. "
            + (code && mode == DdlMode.TABLES ? "Set ddl.mode=all, create" : "Create")
            + " it on the target,");
  }

  /** For a name that no description has. */
  TableException unknown(Node table, String column, RegType type, String value) {
    return refused(
        table,
        column,
        value,
        switch (type) {
          case REGROLE, ACLITEM ->
              "whose role or privilege the target lacks. Create the role there,";
          case REGPROC, REGOPER ->
              "which names no single object on the target. Create it there if it is missing,";
          case RANGE -> "a range of oids, which the target orders in another way. Drop the column,";
          case NAME ->
              "which has more than 63 bytes in the target's encoding. Make the column text,";
          default -> "which the target lacks. Select it on the source, create it on the target,";
        });
  }

  TableException reinterpreted(Node table, String column) {
    return broken(
        table,
        "its column %s has changed between oids and names, and the target's oids are not the source's. Run"
            .formatted(column));
  }

  /** For rows that a bound or a check refuses once they have their objects' new oids. */
  TableException unfit(Node table, String refusal) {
    return broken(
        table,
        "an object that its rows name has come or gone, and they no longer fit: %s. Change those rows; then run"
            .formatted(refusal));
  }

  private TableException refused(Node table, String column, String value, String problem) {
    return broken(
        table,
        "its column %s holds the value %s, %s %s; then run"
            .formatted(column, value, problem, OR_AVOID));
  }

  private TableException broken(Node table, String cause) {
    String id = table.is(Kind.COPY) ? ItemIds.stagedTable(table.id) : table.id;
    return TableException.broken(
        table.holdsRows() ? List.of(id) : TableFailures.below(graph, table),
        "Cannot mirror table %s: %s `tailrace resync` for the table. Or drop or exclude the table."
            .formatted(graph.names().sourceLabel(id), cause),
        null);
  }
}
