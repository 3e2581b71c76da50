package io.tailrace.cli.repair;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.Queries;
import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a target has in {@code tailrace.dead_letters}, in the form that {@code --json} prints.
 *
 * @param counts how many each object has, listed or not
 */
record Quarantine(Map<String, Long> counts, List<JsonNode> changes) {
  private static final String OLDEST =
      """
      SELECT json_build_object('id', id, 'topic', log, 'time', date_trunc('second', quarantined_at),
        'object', object, 'operation', operation, 'position', position, 'key', key, 'columns', columns,
        'row', "row", 'old_row', old_row, 'statement', statement, 'sqlstate', sqlstate, 'cause', cause)
      FROM tailrace.dead_letters ORDER BY id LIMIT ?
      """;

  private static final String COUNTS =
      "SELECT object, count(*) FROM tailrace.dead_letters GROUP BY 1 ORDER BY 2 DESC, 1";

  static Quarantine read(Connection target, int limit) throws SQLException {
    Map<String, Long> counts = new LinkedHashMap<>();
    Queries.list(target, COUNTS, row -> Map.entry(row.getString(1), row.getLong(2)))
        .forEach(count -> counts.put(count.getKey(), count.getValue()));
    return new Quarantine(
        counts,
        Queries.list(target, OLDEST, row -> Json.read(row.getString(1), JsonNode.class), limit));
  }

  void print(PrintWriter out) {
    if (counts.isEmpty()) {
      out.println("Nothing is in quarantine.");
    }
    for (JsonNode change : changes) {
      out.println(
          TerminalText.oneLine(
              Stream.of("time", "object", "operation", "key", "statement")
                  .filter(change::hasNonNull)
                  .map(field -> change.get(field).asText())
                  .collect(joining("  "))));
      out.println("  " + TerminalText.oneLine(change.get("cause").asText()));
    }
    counts.forEach(
        (object, count) ->
            out.printf(
                "%s: %s in all%n",
                TerminalText.oneLine(object), TerminalText.count(count, "change")));
  }
}
