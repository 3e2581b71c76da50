package io.tailrace.sink.postgres.schema.graph;

import io.tailrace.core.model.Table;
import io.tailrace.core.sink.api.TableException;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.schema.model.ItemIds;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.SchemaException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Puts a failure down to the tables that it concerns, so that the others need not stop for it. */
public final class TableFailures {
  /**
   * What the target says to a table's definition that it could never take: it names what is not
   * there, is of a later PostgreSQL, has too many columns, or has no spelling in this encoding.
   */
  private static final String[] UNFIT = {
    "42883", "42704", "42P17", "42P22", "42601", "54011", "22P05"
  };

  private static final String[] UNDEFINED = {"42P01", "42703", "42704", "42883", "3F000"};

  private TableFailures() {}

  /** For work on the rows or the snapshots of these tables. */
  public static SQLException of(Collection<String> tables, SQLException failure) {
    return failure instanceof TableException || SqlStates.isTransient(failure) || tables.isEmpty()
        ? failure
        : TableException.stopped(tables, failure);
  }

  /**
   * For building or changing a node, which stale rows in the tables that it needs would put off.
   */
  public static SQLException of(SchemaGraph graph, Node node, SQLException failure) {
    if (!node.is(Kind.TABLE) && !node.is(Kind.COPY)) {
      return of(
          node.item().needs().stream()
              .flatMap(id -> below(graph, graph.node(id)).stream())
              .toList(),
          failure);
    }
    return isUnfit(failure)
        ? TableException.broken(below(graph, node), whyUnfit((SchemaException) failure), failure)
        : of(below(graph, node), failure);
  }

  /** The table cannot be mirrored, and neither can the tables below it. */
  public static TableException broken(SchemaGraph graph, Node table, String problem) {
    return broken(graph, table, graph.names().label(table), problem);
  }

  /** The same, under another name than the table's on the target. */
  public static TableException broken(SchemaGraph graph, Node table, String label, String problem) {
    return TableException.broken(below(graph, table), message(label, problem), null);
  }

  /** Says that a description cannot be mirrored at all, which its translation takes note of. */
  public static TableException defect(String object, String problem) {
    return TableException.broken(List.of(), message(object, problem), null);
  }

  public static String message(String label, String problem) {
    return "Cannot mirror " + label + ": " + problem;
  }

  /** Whether the target may have failed for lack of something that the sink had made there. */
  public static boolean missesObject(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .anyMatch(it -> it instanceof SQLException error && SqlStates.is(error, UNDEFINED));
  }

  public static boolean isUnfit(SQLException failure) {
    return failure instanceof SchemaException && SqlStates.is(failure, UNFIT);
  }

  public static String whyUnfit(SchemaException failure) {
    return message(
        failure.object(),
        ("the target refuses its definition: %s. Give the target what it names, or change the table"
                + " or exclude the column; then run `tailrace resync` for it.")
            .formatted(failure.reason()));
  }

  /** The ids of the source's tables with rows, from this one down. */
  public static List<String> below(SchemaGraph graph, Node table) {
    return table.is(Kind.COPY)
        ? List.of(ItemIds.stagedTable(table.id))
        : graph.subtree(table).stream()
            .filter(member -> member.source instanceof Table)
            .map(member -> member.id)
            .toList();
  }
}
