package io.tailrace.sink.postgres.state;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Reads what the sinks have recorded on a target, as this release or any earlier one left it. */
public final class StateQueries {

  /**
   * A table that left the selection and was then replaced shares its name with a later one. An
   * older sink's target lacks the view {@code left_out} and the columns from {@code cause} on.
   */
  private static final String LOGS =
      """
      SELECT json_build_object('topic', log, 'epoch', p.progress #>> '{history,epoch}',
        'runs', coalesce(p.progress -> 'runs', '[]'), 'sequence', p.progress -> 'sequence',
        'lineage', s.lineage, 'position', s.position, 'lagSeconds', extract(epoch FROM s.lag),
        'connected', s.connected, 'gap', s.gap, 'deadLetters', s.dead_letters, 'settings', s.settings,
        'leftOut', left_out.count, 'leftOutTables', coalesce(left_out.tables, '{}'),
        'tables', (
          SELECT coalesce(json_object_agg(name, json_strip_nulls(json_build_object(
            'state', state, 'copiedRows', copied_rows, 'cause', more -> 'cause',
            'percent', more -> 'percent', 'rowsPerSecond', more -> 'rows_per_second',
            'secondsLeft', extract(epoch FROM (more ->> 'time_left')::interval)::bigint,
            'step', more -> 'step', 'waitingFor', more -> 'waiting_for'))), '{}')
          FROM (SELECT DISTINCT ON (name) name, state, copied_rows,
                  CASE WHEN state <> 'live' THEN to_jsonb(t) END AS more
                FROM tailrace.table_status t
                WHERE t.log = s.log ORDER BY name, state = 'waiting', changed_at DESC) latest))
      FROM tailrace.status s JOIN tailrace.progress p USING (log),
        LATERAL (
          SELECT count(*), array_agg(e ->> 'name') FILTER (WHERE e ->> 'kind' = 'table') AS tables
          FROM tailrace.objects o, json_array_elements(o.state::json) e
          WHERE o.log = s.log AND o.kind = 'left out') left_out
      ORDER BY log
      """;

  private static final String NEWEST_EVENTS =
      """
      SELECT coalesce(json_object_agg(topic, newest), '{}') FROM (
        SELECT topic, max(newest) AS newest FROM tailrace.event_offsets WHERE connector = ? GROUP BY 1) topics
      """;

  private StateQueries() {}

  /** An object for each log, by topic. */
  public static List<JsonNode> logs(Connection target) throws SQLException {
    return Queries.list(target, LOGS, row -> Json.read(row.getString(1), JsonNode.class));
  }

  /** One sink's {@code logs}, and in {@code newestEvents} its latest timestamp in other topics. */
  public static JsonNode ofSink(Connection target, String name, Predicate<String> reads)
      throws SQLException {
    if (!Queries.holds(
        target,
        "SELECT true FROM pg_tables WHERE schemaname = 'tailrace' AND tablename = 'progress'")) {
      return Json.toTree(Map.of("logs", List.of(), "newestEvents", Map.of()));
    }
    return Json.toTree(
        Map.of(
            "logs",
            logs(target).stream().filter(log -> reads.test(log.path("topic").asText())).toList(),
            "newestEvents",
            Json.read(Queries.text(target, NEWEST_EVENTS, name), JsonNode.class)));
  }
}
