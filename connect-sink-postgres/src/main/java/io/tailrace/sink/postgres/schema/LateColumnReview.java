package io.tailrace.sink.postgres.schema;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.schema.catalog.DdlDeadLetters;
import io.tailrace.sink.postgres.schema.catalog.DdlDeadLetters.Letter;
import io.tailrace.sink.postgres.schema.execute.DdlExecutor;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.PendingDdl;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import io.tailrace.sink.postgres.schema.model.Item;
import io.tailrace.sink.postgres.schema.model.Template;
import io.tailrace.sink.postgres.schema.plan.Precision;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Closes the letters of columns that were added or retyped later than on the source. Unless that is
 * sure to have left the source's values, a letter that asks for a snapshot takes their place.
 */
record LateColumnReview(SchemaGraph graph, DdlExecutor ddl, DdlDeadLetters letters) {
  private static final Pattern BOUNDED_TEXT = Pattern.compile("character varying\\((\\d+)\\)");

  /**
   * @param copied the tables whose rows have just been replaced
   */
  void review(Letter letter, Set<Node> copied) throws SQLException {
    PendingDdl change = letter.task();
    Node table = change.table(graph).orElse(null);
    Column wanted = table == null ? null : find(change, table.want()).orElse(null);
    if (table == null || wanted == null) {
      letters.remove(letter);
    } else if (find(change, table.have()).filter(wanted::sameAs).isPresent()) {
      // A snapshot changes a family's column without regard to the values in its other members.
      if (!Collections.disjoint(graph.subtree(table), copied) || !isExact(letter, table, wanted)) {
        requireSnapshots(table, wanted, copied);
      }
      letters.remove(letter);
    } else if (letter.written() && letter.statement() == null) {
      requireSnapshots(table, wanted, copied);
    }
  }

  private static Optional<Column> find(PendingDdl change, Item table) {
    return change.node().isEmpty()
        ? table.column(change.member().name())
        : table.column(change.member().id());
  }

  private boolean isExact(Letter letter, Node table, Column wanted) throws SQLException {
    Column first = letter.task().member();
    Column before = letter.task().before();
    // The source's values have been through a type or a default that the target's have not.
    if (!first.sameTypeAs(wanted) || !Objects.equals(first.missing(), wanted.missing())) {
      return false;
    }
    // Rows that bring a column are refused while it is missing, and have letters of their own.
    return !letter.written()
        || before == null
        || before.type().equals(wanted.type())
        || keptValues(table, before.type(), wanted);
  }

  /** Whether the old type held exactly all values of the new one that it did not refuse. */
  private boolean keptValues(Node table, String oldType, Column wanted) throws SQLException {
    if (!Template.references(oldType + wanted.type()).isEmpty()) {
      return false;
    }
    Matcher bounded = BOUNDED_TEXT.matcher(oldType);
    if (bounded.matches()) {
      // It cuts trailing spaces off without an error.
      String full = "SELECT FROM %s WHERE length(%s::text) = %s LIMIT 1";
      return !ddl.catalog()
          .any(full.formatted(table.where().sql(), Quote.name(wanted.name()), bounded.group(1)));
    }
    return !oldType.matches("(character|bpchar).*(?<!varying)")
        && !Precision.rounds(wanted.type(), oldType);
  }

  private void requireSnapshots(Node table, Column column, Set<Node> copied) throws SQLException {
    for (Node member : graph.subtree(table)) {
      if (member.holdsRows()
          && member.live
          && !copied.contains(member)
          && member.source instanceof Table source) {
        letters.requireSnapshot(
            source,
            "Its column %s did not change when the source's did, so its values may differ. Run `tailrace resync` for the table."
                .formatted(column.name()));
      }
    }
  }
}
