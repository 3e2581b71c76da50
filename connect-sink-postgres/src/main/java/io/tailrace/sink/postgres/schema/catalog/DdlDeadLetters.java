package io.tailrace.sink.postgres.schema.catalog;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Json;
import io.tailrace.core.model.Table;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.schema.graph.Node;
import io.tailrace.sink.postgres.schema.graph.PendingDdl;
import io.tailrace.sink.postgres.schema.graph.SchemaGraph;
import io.tailrace.sink.postgres.schema.model.Column;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The commands of one log in {@code tailrace.dead_letters}. An operator may delete any of them. */
public record DdlDeadLetters(Connection connection, String log, SchemaGraph graph) {

  /**
   * One command in quarantine.
   *
   * @param pending null if it was to make, alter or rename what the graph still wants
   * @param written rows have gone to the table since its column was to change
   */
  public record Letter(
      long id,
      String object,
      @Nullable String statement,
      String cause,
      @Nullable PendingDdl pending,
      boolean written) {

    public boolean is(PendingDdl.Action action) {
      return pending != null && pending.action() == action;
    }

    public PendingDdl task() {
      return requireNonNull(pending);
    }
  }

  /** Oldest first, which is an order that drops work in. */
  public List<Letter> all() throws SQLException {
    return Queries.list(
        connection,
        """
        SELECT id, object, statement, cause, pending, written FROM tailrace.dead_letters
        WHERE log = ? AND operation = 'ddl' ORDER BY id""",
        DdlDeadLetters::read,
        log);
  }

  private static Letter read(ResultSet row) throws SQLException {
    String statement = row.getString(3);
    PendingDdl pending =
        Optional.ofNullable(row.getString(5))
            .map(json -> Json.read(json, PendingDdl.class))
            .or(() -> Optional.ofNullable(statement).flatMap(PendingDdl::of))
            .orElse(null);
    return new Letter(
        row.getLong(1), row.getString(2), statement, row.getString(4), pending, row.getBoolean(6));
  }

  public void remove(Letter letter) throws SQLException {
    Queries.execute(connection, "DELETE FROM tailrace.dead_letters WHERE id = ?", letter.id());
  }

  /** Precedes any write to a table, for as long as no DDL has run. */
  public void beforeWriting(Node table) throws SQLException {
    Set<Node> family = graph.ancestry(table);
    if (family.stream().allMatch(member -> member.applied == null || member.settled())) {
      return;
    }
    for (Letter letter : of(PendingDdl.Action.CHANGE_COLUMN, family::contains)) {
      if (!letter.written()) {
        String update = "UPDATE tailrace.dead_letters SET written = true WHERE id = ?";
        Queries.execute(connection, update, letter.id());
      }
    }
  }

  /** Whether rows have gone to the table since it was to get this column. */
  public boolean isOvertaken(Node table, Column column) throws SQLException {
    return of(PendingDdl.Action.CHANGE_COLUMN, table::equals).stream()
        .anyMatch(
            letter ->
                letter.task().node().isEmpty()
                    ? letter.task().member().name().equals(column.name())
                    : letter.written() && letter.task().member().id() == column.id());
  }

  /** Whether the target's column of this name is one that the source has dropped. */
  public boolean awaitsDrop(Node table, String column) throws SQLException {
    return of(PendingDdl.Action.DROP_COLUMN, table::equals).stream()
        .anyMatch(letter -> letter.task().member().name().equals(column));
  }

  /** Adds a letter that only the end of a new snapshot of the table clears. */
  public void requireSnapshot(Table table, String cause) throws SQLException {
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

  private List<Letter> of(PendingDdl.Action action, Predicate<Node> table) throws SQLException {
    return all().stream()
        .filter(letter -> letter.is(action) && letter.task().table(graph).filter(table).isPresent())
        .toList();
  }
}
