package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import io.tailrace.sink.postgres.table.TableFacts;
import io.tailrace.sink.postgres.table.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the target's tables, creates them and adds columns, between the transactions of rows. */
final class EventTables {
  private static final Logger LOG = LoggerFactory.getLogger(EventTables.class);
  private static final String PRIMARY_KEY =
      """
      SELECT attname FROM pg_constraint
      JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
      WHERE conrelid = ?::regclass AND contype = 'p' ORDER BY attnum
      """;

  private final Connection connection;

  record Found(TableFacts destination, List<String> primaryKey) {}

  EventTables(Connection connection) {
    this.connection = connection;
  }

  Optional<Found> find(EventTableName table) throws SQLException {
    Optional<TableFacts> found =
        TableFacts.read(connection, new TargetTable(table.schema(), table.name(), List.of()));
    if (found.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Found(found.get(), Queries.texts(connection, PRIMARY_KEY, found.get().name())));
  }

  /**
   * Creates the table, or adds columns to it. The caller holds the lock of its claim.
   *
   * @param columns each column's declaration, by its name
   */
  void provide(EventTableName table, boolean exists, Map<String, String> columns, List<String> key)
      throws SQLException {
    StringJoiner parts = new StringJoiner(", ");
    columns.forEach(
        (column, declaration) ->
            parts.add((exists ? "ADD " : "") + Quote.name(column) + ' ' + declaration));
    if (exists) {
      run(table, "ALTER TABLE " + table.quoted() + ' ' + parts);
      return;
    }
    // Tasks that meet a new schema together take turns, and the later one finds it.
    Queries.execute(
        connection,
        "SELECT pg_advisory_xact_lock(hashtext('tailrace ddl'), hashtext(?))",
        table.schema());
    if (!Queries.holds(
        connection, "SELECT true FROM pg_namespace WHERE nspname = ?::name", table.schema())) {
      run(table, "CREATE SCHEMA " + Quote.name(table.schema()));
    }
    if (!key.isEmpty()) {
      parts.add("PRIMARY KEY (" + Quote.names(key) + ')');
    }
    run(table, "CREATE TABLE " + table.quoted() + " (" + parts + ')');
  }

  private void run(EventTableName table, String command) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(command);
      LOG.info("{}", command);
    } catch (SQLException e) {
      throw new SQLException(
          "Cannot mirror table %s: the target refused [%s] with: %s. Remove the cause or make the change by hand, then restart the task."
              .formatted(table, command, SqlStates.message(e)),
          e.getSQLState(),
          e);
    }
  }
}
