package io.tailrace.source.postgres.slot;

import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * A server's line of history: its system identifier and timeline.
 *
 * @param ancestors the earlier timelines, each with the position at which it was left
 * @param end the end of its flushed WAL
 */
public record ServerLineage(String name, Map<String, Position> ancestors, Position end) {
  private static final Pattern SWITCH = Pattern.compile("(?m)^(\\d+)\\t(\\S+)");

  public static ServerLineage read(Connection replication) throws SQLException {
    return Queries.list(replication, "IDENTIFY_SYSTEM", system -> read(replication, system)).get(0);
  }

  private static ServerLineage read(Connection replication, ResultSet system) throws SQLException {
    String prefix = system.getString("systemid") + ':';
    long timeline = system.getLong("timeline");
    Map<String, Position> ancestors = new TreeMap<>();
    if (timeline > 1) {
      String history =
          Queries.list(replication, "TIMELINE_HISTORY " + timeline, row -> row.getString("content"))
              .get(0);
      SWITCH
          .matcher(history)
          .results()
          .forEach(line -> ancestors.put(prefix + line.group(1), Position.parse(line.group(2))));
    }
    return new ServerLineage(
        prefix + timeline, ancestors, Position.parse(system.getString("xlogpos")));
  }
}
