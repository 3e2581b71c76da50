package io.tailrace.source.postgres.slot;

import io.tailrace.core.model.Position;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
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
    try (Statement statement = replication.createStatement()) {
      ResultSet system = statement.executeQuery("IDENTIFY_SYSTEM");
      system.next();
      String prefix = system.getString("systemid") + ':';
      long timeline = system.getLong("timeline");
      Position end = Position.parse(system.getString("xlogpos"));
      Map<String, Position> ancestors = new TreeMap<>();
      if (timeline > 1) {
        ResultSet history = statement.executeQuery("TIMELINE_HISTORY " + timeline);
        history.next();
        for (Matcher line = SWITCH.matcher(history.getString("content")); line.find(); ) {
          ancestors.put(prefix + line.group(1), Position.parse(line.group(2)));
        }
      }
      return new ServerLineage(prefix + timeline, ancestors, end);
    }
  }
}
