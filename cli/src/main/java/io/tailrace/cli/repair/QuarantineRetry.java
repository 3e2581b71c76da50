package io.tailrace.cli.repair;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.tailrace.cli.config.TableNames;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Polling;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.SqlStates;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Has a target's quarantined changes tried again. Only a sink may run a command, since it keeps the
 * record of the schema; and only a snapshot brings a row, since a newer state may have overtaken
 * it.
 */
record QuarantineRetry(Connection target, Deadline deadline, PrintWriter out) {

  private static final String WITHOUT_TABLE =
      "table_id IS NOT NULL AND NOT EXISTS (SELECT FROM tailrace.table_states t WHERE (t.log, t.id) = (d.log, d.table_id))";

  private static final String FOR_SINKS = "(operation = 'ddl' OR " + WITHOUT_TABLE + ")";

  private static final String COMMANDS =
      "SELECT id, concat_ws('  ', object, statement) FROM tailrace.dead_letters WHERE operation = 'ddl' ORDER BY id";

  /**
   * By today's names. After the source has started over, a dead letter has only the name it had.
   */
  private static final String TABLES =
      """
      SELECT DISTINCT d.log, coalesce(t.name, substr(object, length('table ') + 1))
      FROM tailrace.dead_letters d JOIN tailrace.progress USING (log)
        LEFT JOIN tailrace.table_states t ON (t.log, t.id) = (d.log, d.table_id)
      WHERE NOT %s ORDER BY 1, 2
      """
          .formatted(FOR_SINKS);

  /** Waits until the sinks have tried their commands, and names those that are done with. */
  void retryCommands() throws SQLException {
    Map<Long, String> before = commands();
    if (!hasLetters(FOR_SINKS)) {
      return;
    }
    ask();
    if (!Polling.until(deadline, () -> unanswered().isEmpty())) {
      throw new CommandException(
          "No sink of topic %s has answered in time. The request stands; 'tailrace status' shows whether one runs."
              .formatted(String.join(", ", unanswered())));
    }
    before.keySet().removeAll(commands().keySet());
    before.values().forEach(command -> out.println("Done: " + TerminalText.oneLine(command)));
  }

  private List<String> unanswered() throws SQLException {
    return Queries.texts(target, "SELECT DISTINCT log FROM tailrace.dead_letters WHERE retry");
  }

  private void ask() throws SQLException {
    List<String> unattended =
        Queries.texts(
            target,
            "SELECT log FROM tailrace.status s WHERE NOT connected AND EXISTS (SELECT FROM tailrace.dead_letters d WHERE d.log = s.log AND %s)"
                .formatted(FOR_SINKS));
    if (!unattended.isEmpty()) {
      throw new CommandException(
          "No sink task is applying topic %s. Start it: it then tries its schema changes again."
              .formatted(String.join(", ", unattended)));
    }
    try {
      Queries.execute(target, "UPDATE tailrace.dead_letters d SET retry = true WHERE " + FOR_SINKS);
    } catch (SQLException e) {
      if (SqlStates.is(e, "42501")) {
        throw new CommandException(
            "This role cannot ask the sink for a retry. Run on the target: GRANT UPDATE (retry) ON tailrace.dead_letters TO %s;"
                .formatted(Quote.name(target.getMetaData().getUserName())),
            e);
      } else if (SqlStates.is(e, "42703")) {
        throw new CommandException(
            "The target's sink is of a release that cannot retry. Upgrade the sink.", e);
      }
      throw e;
    }
  }

  /** Resyncs the tables that lack rows, and waits until their dead letters are cleared. */
  void copyTables(Resync resync) throws SQLException {
    for (Map.Entry<String, List<String>> log : tablesToCopy().entrySet()) {
      String last = Queries.text(target, "SELECT coalesce(max(id), 0) FROM tailrace.dead_letters");
      String older = "log = ? AND id <= ?::bigint AND NOT " + FOR_SINKS;
      if (resync.run(log.getKey(), TableNames.parse(log.getValue())) == ResyncOutcome.TAKEN_UP
          && Polling.until(deadline, () -> !hasLetters(older, log.getKey(), last))) {
        out.println("Copied: " + TerminalText.oneLine(String.join(", ", log.getValue())));
      }
    }
  }

  /** What mends the dead letters that are left. */
  List<String> advice() throws SQLException {
    List<String> advice = new ArrayList<>();
    if (hasLetters(FOR_SINKS)) {
      advice.add(
          "Mend the causes of the schema changes, then run 'tailrace quarantine --retry TARGET_URL'.");
    }
    for (Map.Entry<String, List<String>> log : tablesToCopy().entrySet()) {
      String tables = log.getValue().stream().map(TerminalText::forShell).collect(joining(" "));
      advice.add(
          "Rows come only by a new copy. Mend their causes, then run: tailrace resync --connect URL %s %s"
              .formatted(log.getKey(), tables));
    }
    if (hasLetters("log NOT IN (SELECT log FROM tailrace.progress)")) {
      advice.add(
          "No copy clears change events. Mend their causes, have the tables sent again, and delete them from tailrace.dead_letters.");
    }
    return advice;
  }

  private Map<String, List<String>> tablesToCopy() throws SQLException {
    Queries.RowReader<Map.Entry<String, String>> table =
        row -> Map.entry(row.getString(1), TableNames.exactly(row.getString(2)));
    return Queries.list(target, TABLES, table).stream()
        .collect(
            groupingBy(
                Map.Entry::getKey, LinkedHashMap::new, mapping(Map.Entry::getValue, toList())));
  }

  private Map<Long, String> commands() throws SQLException {
    Map<Long, String> commands = new LinkedHashMap<>();
    Queries.list(target, COMMANDS, row -> Map.entry(row.getLong(1), row.getString(2)))
        .forEach(command -> commands.put(command.getKey(), command.getValue()));
    return commands;
  }

  private boolean hasLetters(String condition, Object... parameters) throws SQLException {
    return Queries.holds(
        target,
        "SELECT true FROM tailrace.dead_letters d WHERE " + condition + " LIMIT 1",
        parameters);
  }
}
