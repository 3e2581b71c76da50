package io.tailrace.sink.postgres.schema;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes the graph forget the tables that somebody has dropped on the target, and what went with
 * them, so that a copy makes them anew. It goes by the stored graph, so it runs between
 * transactions.
 */
record MissingObjects(Connection connection, String log, Graph graph) {
  /** The log's tables that somebody has renamed, and may yet rename back. */
  private static final String RENAMED =
      """
      SELECT relation FROM tailrace.owned_tables t
        JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
      WHERE t.log = ?
        AND NOT EXISTS (
          SELECT FROM tailrace.objects o WHERE (o.log, schema_name, name) = (t.log, nspname::text, relname::text))
        AND NOT EXISTS (
          SELECT FROM tailrace.objects o WHERE o.log = t.log
            AND id = format('leftover "%s"."%s"', replace(nspname, '"', '""'), replace(relname, '"', '""')))""";

  /** While a live table may only have been renamed, it stops the task, and loses nothing. */
  private static final String LOST =
      """
      SELECT id, m.cause FROM tailrace.missing_tables m
        LEFT JOIN tailrace.table_states t USING (log, id)
      WHERE log = ? AND (phase <> 'live' OR NOT EXISTS (%s))"""
          .formatted(RENAMED);

  private static final String PRESENT =
      """
      SELECT nspname, name FROM pg_namespace n JOIN (
        SELECT relnamespace, relname FROM pg_class UNION ALL SELECT typnamespace, typname FROM pg_type
        UNION ALL SELECT pronamespace, proname FROM pg_proc
        UNION ALL SELECT collnamespace, collname FROM pg_collation
        UNION ALL SELECT extnamespace, extname FROM pg_extension) o (namespace, name) ON n.oid = namespace
      UNION ALL SELECT '', nspname FROM pg_namespace""";

  /** The ids of the tables to forget, with why they are broken. */
  static Map<String, String> tables(Connection connection, String log) throws SQLException {
    Map<String, String> lost = new HashMap<>();
    Queries.list(connection, LOST, row -> Map.entry(row.getString(1), row.getString(2)), log, log)
        .forEach(table -> lost.put(table.getKey(), table.getValue()));
    return lost;
  }

  /** Returns those of the tables that were live. */
  Map<String, String> forget() throws SQLException {
    Map<String, String> lost = tables(connection, log);
    if (lost.isEmpty()) {
      return lost;
    }
    Set<Place> present =
        new HashSet<>(
            Queries.list(
                connection, PRESENT, row -> new Place(row.getString(1), row.getString(2))));
    List<Node> gone =
        graph.all().stream()
            .filter(node -> node.applied != null)
            .filter(
                node ->
                    node.is(Kind.TABLE)
                        ? lost.containsKey(node.id)
                        : standsAlone(node) && !present.contains(node.where()))
            .toList();
    lost.keySet().removeIf(id -> !graph.node(id).live);
    gone.forEach(this::forget);
    // A table that was renamed is the user's from here on, with the names of its indexes.
    Queries.execute(
        connection, "DELETE FROM tailrace.owned_tables WHERE relation IN (" + RENAMED + ")", log);
    return lost;
  }

  private static boolean standsAlone(Node node) {
    return node.have().owner() == null && !node.is(Kind.COPY) && !node.where().name().isEmpty();
  }

  private void forget(Node node) {
    if (node.applied == null) {
      return;
    }
    List<Node> users = graph.users(node);
    graph.forget(node);
    for (Node user : users) {
      if (user.applied != null
          && (user.have().kind().rebuildable() || node.id.equals(user.have().owner()))) {
        forget(user);
      }
    }
  }
}
