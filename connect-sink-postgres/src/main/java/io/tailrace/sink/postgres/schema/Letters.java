package io.tailrace.sink.postgres.schema;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Json;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The commands of one log in {@code tailrace.dead_letters}. An operator may delete any of them. */
record Letters(Connection connection, String log, Graph graph) {

  /**
   * One command in quarantine.
   *
   * @param pending null if it was to make, alter or rename what the graph still wants
   * @param written rows have gone to the table since its column was to change
   */
  record Letter(
      long id,
      String object,
      @Nullable String statement,
      String cause,
      @Nullable Pending pending,
      boolean written) {

    boolean is(Pending.Action action) {
      return pending != null && pending.action() == action;
    }

    Pending task() {
      return requireNonNull(pending);
    }
  }

  /** Oldest first, which is an order that drops work in. */
  List<Letter> all() throws SQLException {
    return Queries.list(
        connection,
        """
        SELECT id, object, statement, cause, pending, written FROM tailrace.dead_letters
        WHERE log = ? AND operation = 'ddl' ORDER BY id""",
        Letters::read,
        log);
  }

  private static Letter read(ResultSet row) throws SQLException {
    String statement = row.getString(3);
    Pending pending =
        Optional.ofNullable(row.getString(5))
            .map(json -> Json.read(json, Pending.class))
            .or(() -> Optional.ofNullable(statement).flatMap(Pending::of))
            .orElse(null);
    return new Letter(
        row.getLong(1), row.getString(2), statement, row.getString(4), pending, row.getBoolean(6));
  }

  void remove(Letter letter) throws SQLException {
    Queries.execute(connection, "DELETE FROM tailrace.dead_letters WHERE id = ?", letter.id());
  }

  /** Precedes any write to a table, for as long as no DDL has run. */
  void beforeWriting(Node table) throws SQLException {
    Set<Node> family = graph.ancestry(table);
    if (family.stream().allMatch(member -> member.applied == null || member.settled())) {
      return;
    }
    for (Letter letter : of(Pending.Action.CHANGE_COLUMN, family::contains)) {
      if (!letter.written()) {
        Queries.execute(
            connection,
            "UPDATE tailrace.dead_letters SET written = true WHERE id = ?",
            letter.id());
      }
    }
  }

  /** Whether rows have gone to the table since it was to get this column. */
  boolean isOvertaken(Node table, Column column) throws SQLException {
    return of(Pending.Action.CHANGE_COLUMN, table::equals).stream()
        .anyMatch(
            letter ->
                letter.task().node().isEmpty()
                    ? letter.task().member().name().equals(column.name())
                    : letter.written() && letter.task().member().id() == column.id());
  }

  /** Whether the target's column of this name is one that the source has dropped. */
  boolean awaitsDrop(Node table, String column) throws SQLException {
    return of(Pending.Action.DROP_COLUMN, table::equals).stream()
        .anyMatch(letter -> letter.task().member().name().equals(column));
  }

  /** Adds a letter that only the end of a new copy of the table clears. */
  void requireCopy(Table table, String cause) throws SQLException {
    Queries.execute(
        connection,
        """
        INSERT INTO tailrace.dead_letters (log, table_id, object, cause, operation)
        SELECT *, 'copy' FROM (VALUES (?, ?, ?, ?)) v (log, id, object, cause)
        WHERE NOT EXISTS (
          SELECT FROM tailrace.dead_letters d WHERE d.log = v.log AND d.table_id = v.id AND d.operation = 'copy')""",
        log,
        table.id(),
        "table " + table.label(),
        cause);
  }

  private List<Letter> of(Pending.Action action, Predicate<Node> table) throws SQLException {
    return all().stream()
        .filter(letter -> letter.is(action) && letter.task().table(graph).filter(table).isPresent())
        .toList();
  }
}
