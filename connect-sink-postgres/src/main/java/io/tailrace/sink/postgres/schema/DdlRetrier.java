package io.tailrace.sink.postgres.schema;

import io.tailrace.core.model.Table;
import io.tailrace.sink.postgres.schema.catalog.DdlDeadLetters;
import io.tailrace.sink.postgres.schema.catalog.DdlDeadLetters.Letter;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.PendingDdl;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Kind;
import io.tailrace.sink.postgres.schema.model.SchemaOptions;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tries the commands in quarantine again, and closes the letters of those that have succeeded or
 * are no longer wanted. It leads the target to what is wanted now, and so replays nothing outdated.
 */
public final class DdlRetrier {
  private final SchemaComponents parts;
  private final SchemaGraph graph;
  private final DdlDeadLetters letters;
  private final DropRetrier drops;
  private final LateColumnReview columns;

  /** The nodes that each letter with nothing pending is about, found while they had its name. */
  private final Map<Long, List<Node>> subjects = new HashMap<>();

  /** Makes a table that is described exist. */
  @FunctionalInterface
  interface TableMaker {
    void create(String id) throws SQLException;
  }

  DdlRetrier(SchemaComponents parts) {
    this.parts = parts;
    this.graph = parts.graph;
    this.letters = parts.letters;
    this.drops = new DropRetrier(parts, graph, letters);
    this.columns = new LateColumnReview(graph, parts.ddl, letters);
  }

  /**
   * @param live whether a table takes the source's changes
   */
  void run(SchemaOptions.Quarantine quarantine, Predicate<String> live, TableMaker tables)
      throws SQLException {
    List<Letter> open = letters.all();
    if (open.isEmpty()) {
      return;
    }
    Map<String, Set<String>> causes = new HashMap<>();
    parts.ddl.settingAside(
        failure -> {
          causes
              .computeIfAbsent(failure.object(), object -> new HashSet<>())
              .add(failure.getMessage());
          quarantine.accept(failure);
        },
        () -> retry(open, live, tables));
    subjects.clear();
    for (Letter letter : letters.all()) {
      if (letter.pending() == null && !staysOpen(letter, causes.get(letter.object()), live)) {
        letters.remove(letter);
      }
    }
    review(Set.of());
  }

  private void retry(List<Letter> open, Predicate<String> live, TableMaker tables)
      throws SQLException {
    for (Letter letter : open) {
      if (letter.pending() != null && !letter.is(PendingDdl.Action.CHANGE_COLUMN)) {
        drops.retry(letter);
      }
    }
    if (open.stream().anyMatch(letter -> letter.object().startsWith("column "))) {
      // A generated column is refused as its description is taken in.
      parts.translator.retake();
    }
    graph.all().stream().filter(DdlRetrier::isUnfinished).forEach(graph::revisit);
    parts.reconciler.run();
    Set<Node> refused = new HashSet<>();
    open.stream()
        .filter(letter -> letter.pending() == null)
        .map(this::subjectsOf)
        .forEach(refused::addAll);
    for (Node node : graph.all()) {
      if (isMissingTable(node) && live.test(node.id) && node.source instanceof Table table) {
        // Only one that was refused when it was new and empty has a letter for each of its rows.
        if (refused.contains(node)) {
          tables.create(node.id);
        } else {
          letters.requireSnapshot(
              table, "The target lacks the table. Run `tailrace resync` for it.");
        }
      }
    }
  }

  /**
   * Whether a letter has just failed again, or could not be tried.
   *
   * @param causes why its object has just failed; null if it has not
   */
  private boolean staysOpen(Letter letter, @Nullable Set<String> causes, Predicate<String> live) {
    if (causes != null) {
      return causes.contains(letter.cause());
    }
    return subjectsOf(letter).stream()
        .anyMatch(node -> !isMissingTable(node) || live.test(node.id));
  }

  /**
   * Closes letters, and tries nothing.
   *
   * @param copied the tables whose rows have just been replaced
   */
  public void review(Set<Node> copied) throws SQLException {
    for (Letter letter : letters.all()) {
      if (letter.is(PendingDdl.Action.CHANGE_COLUMN)) {
        columns.review(letter, copied);
      } else if (letter.pending() != null) {
        drops.review(letter);
      } else {
        List<Node> nodes = subjectsOf(letter);
        if (!nodes.isEmpty()
            && nodes.stream()
                .allMatch(node -> !isUnfinished(node) || isBrokenBySource(node, copied))) {
          letters.remove(letter);
        }
      }
    }
  }

  private List<Node> subjectsOf(Letter letter) {
    return subjects.computeIfAbsent(
        letter.id(),
        id ->
            graph.all().stream()
                .filter(
                    node -> isUnfinished(node) && graph.names().label(node).equals(letter.object()))
                .toList());
  }

  /** Rows that break a constraint just after their snapshot are the source's. */
  private boolean isBrokenBySource(Node node, Set<Node> copied) {
    Node table = node.violation == null ? null : graph.find(node.want().owner());
    return table != null && !Collections.disjoint(graph.subtree(table), copied);
  }

  private static boolean isMissingTable(Node node) {
    return node.is(Kind.TABLE) && node.holdsRows() && node.applied == null;
  }

  /** What is left out is listed elsewhere. A sequence may have to stay in its table's schema. */
  private static boolean isUnfinished(Node node) {
    return node.wanted != null
        && node.refusal == null
        && !(node.settled()
            && node.violation == null
            && (node.want().name().isEmpty() || node.want().name().equals(node.have().name()))
            && (node.is(Kind.SEQUENCE)
                || Objects.equals(node.want().schema(), node.have().schema())));
  }
}
