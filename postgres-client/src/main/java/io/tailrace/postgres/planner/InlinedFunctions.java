package io.tailrace.postgres.planner;

import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.postgres.description.SearchPaths;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lets a pinned session read a table whose indexes call SQL functions. The planner inlines those,
 * and fails at a name without a schema. It keeps the result, so only one empty query needs a wider
 * search path, and the queries that read values stay pinned.
 */
public final class InlinedFunctions {
  /** Those of the functions, and of what their bodies may name. A target has no path for that. */
  private static final String SCHEMAS =
      """
      WITH RECURSIVE family (oid) AS (
        SELECT to_regclass(?)::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = oid),
      users (class, oid) AS (
        SELECT 'pg_class'::regclass, oid FROM family
        UNION ALL SELECT 'pg_class'::regclass, indexrelid FROM pg_index JOIN family ON indrelid = oid),
      named (oid, namespace, body, depth) AS (
        SELECT p.oid, pronamespace, prosrc, 0
        FROM users u JOIN pg_depend d ON d.classid = u.class AND d.objid = u.oid
          JOIN pg_proc p ON p.tableoid = d.refclassid AND p.oid = d.refobjid
        WHERE prolang = (SELECT oid FROM pg_language WHERE lanname = 'sql') AND proconfig IS NULL
        UNION
        SELECT o.*, 1 FROM named, regexp_split_to_table(body, '\\W+') word, LATERAL (
          SELECT oid, pronamespace, prosrc FROM pg_proc WHERE proname IN (word, lower(word)) AND oid >= 16384
          UNION ALL SELECT oid, typnamespace, '' FROM pg_type WHERE typname IN (word, lower(word)) AND oid >= 16384) o)
      SELECT 'n' || namespace FROM named GROUP BY namespace ORDER BY min(depth), namespace
      """;

  private static final String SET_PATH =
      """
      SELECT set_config('search_path',
        'pg_catalog, ' || string_agg(quote_ident(nspname), ', ' ORDER BY place) || ', pg_temp', true)
      FROM unnest(string_to_array(%s, ' ')) WITH ORDINALITY path (id, place) JOIN pg_namespace ON 'n' || oid = id""";

  private InlinedFunctions() {}

  /**
   * Plans a query of the table, which a transaction then holds locked.
   *
   * @param table quoted and qualified
   * @param only without its partitions
   */
  public static void plan(Connection connection, String table, boolean only) throws SQLException {
    String query = "SELECT FROM " + (only ? "ONLY " : "") + table + " LIMIT 0";
    List<String> named = Queries.texts(connection, SCHEMAS, table);
    if (!named.isEmpty()) {
      Stream<String> configured =
          SearchPaths.read(connection).paths().stream().flatMap(List::stream);
      List<String> ids = Stream.concat(configured, named.stream()).distinct().toList();
      query =
          SET_PATH.formatted(Quote.literal(String.join(" ", ids)))
              + "; "
              + query
              + "; SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true)";
    }
    Queries.executeVerbatim(connection, query);
  }
}
