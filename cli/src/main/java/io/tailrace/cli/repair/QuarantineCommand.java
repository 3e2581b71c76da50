package io.tailrace.cli.repair;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Words;
import io.tailrace.cli.database.Database;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.ConnectionUrl;
import io.tailrace.postgres.Queries;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Lists the target's dead letters. */
@Command(
    name = "quarantine",
    description = {
      "List the rows and schema changes that a target has refused under on.row.error=quarantine.",
      "They are in its table tailrace.dead_letters. Mend the cause; then 'tailrace resync' of the table brings the rows over and clears them."
    },
    footer = "%nExit status: 0 there are none, 1 there are some, 2 could not tell.",
    sortOptions = false)
public final class QuarantineCommand implements Callable<Integer> {
  private static final String OLDEST =
      """
      SELECT json_build_object('id', id, 'topic', log, 'time', date_trunc('second', quarantined_at),
        'object', object, 'operation', operation, 'position', position, 'key', key, 'columns', columns,
        'row', "row", 'old_row', old_row, 'statement', statement, 'sqlstate', sqlstate, 'cause', cause)
      FROM tailrace.dead_letters ORDER BY id LIMIT ?
      """;
  private static final String COUNTS =
      "SELECT object, count(*) FROM tailrace.dead_letters GROUP BY 1 ORDER BY 2 DESC, 1";

  @Parameters(paramLabel = "TARGET_URL", description = Database.URL_FORM)
  private String targetUrl;

  @Option(
      names = "--limit",
      paramLabel = "ROWS",
      defaultValue = "20",
      description = "How many to list, oldest first (default: ${DEFAULT-VALUE}).")
  private int limit;

  @Option(names = "--json", description = "Print them as JSON, with the whole rows.")
  private boolean json;

  @Spec private CommandSpec spec;

  /**
   * @param counts how many each object has, listed or not
   */
  private record Quarantine(Map<String, Long> counts, List<JsonNode> changes) {}

  @Override
  public Integer call() throws SQLException {
    if (limit < 0) {
      throw new CommandException("--limit must be 0 or more.");
    }
    Quarantine quarantine = read(Database.parse("target", targetUrl));
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      out.println(Words.json(quarantine));
    } else if (quarantine.counts().isEmpty()) {
      out.println("Nothing is in quarantine.");
    } else {
      quarantine.changes().forEach(change -> print(change, out));
      quarantine
          .counts()
          .forEach(
              (object, count) ->
                  out.println(
                      Words.oneLine(object) + ": " + Words.count(count, "change") + " in all"));
      out.println("Mend the cause, then have 'tailrace resync' copy the table again.");
    }
    return quarantine.counts().isEmpty() ? 0 : 1;
  }

  private Quarantine read(ConnectionUrl url) throws SQLException {
    try (Connection target = Database.open("target", url)) {
      if (!Database.hasSinkState(target)) {
        throw new CommandException("No sink has written to " + url + ". Give the target's URL.");
      }
      Map<String, Long> counts = new LinkedHashMap<>();
      Queries.list(target, COUNTS, row -> Map.entry(row.getString(1), row.getLong(2)))
          .forEach(count -> counts.put(count.getKey(), count.getValue()));
      return new Quarantine(
          counts,
          Queries.list(target, OLDEST, row -> Json.read(row.getString(1), JsonNode.class), limit));
    }
  }

  private static void print(JsonNode change, PrintWriter out) {
    out.println(
        Words.oneLine(
            Stream.of("time", "object", "operation", "key", "statement")
                .filter(change::hasNonNull)
                .map(field -> change.get(field).asText())
                .collect(joining("  "))));
    out.println("  " + Words.oneLine(change.get("cause").asText()));
  }
}
