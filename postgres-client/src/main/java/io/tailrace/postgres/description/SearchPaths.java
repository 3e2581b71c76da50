package io.tailrace.postgres.description;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/**
 * The values of {@code search_path} that the source's sessions start with. They say what the names
 * in a function's body stand for. It replaces the last one.
 *
 * @param paths each as the ids of its schemas: first those of the roles that own tables, then the
 *     database's, then those of other roles
 */
public record SearchPaths(List<List<String>> paths) implements Details {
  /** The id under which it is described. */
  public static final String ID = "search_paths";

  /** The id of pg_catalog, which a path need not list. */
  public static final String CATALOG = "n11";

  /** Where a setting applies to this session, it hides the server's own value. */
  private static final String QUERY =
      """
      WITH settings AS (
        SELECT setrole, setdatabase, substring(setting FROM '=(.*)') AS path
        FROM pg_db_role_setting, unnest(setconfig) setting
        WHERE starts_with(setting, 'search_path=')
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))),
      roles (role, rank) AS (
        SELECT relowner, 1 FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence = 'p'
        UNION SELECT 0, 2
        UNION SELECT setrole, 3 FROM settings
        UNION SELECT r.oid, 3 FROM pg_roles r JOIN pg_namespace ON nspname = rolname),
      paths AS (
        SELECT role, rank, coalesce(
          (SELECT path FROM settings WHERE setrole IN (0, role) ORDER BY setrole = 0, setdatabase = 0 LIMIT 1),
          (SELECT CASE WHEN EXISTS (SELECT FROM settings WHERE setrole = 0 OR pg_get_userbyid(setrole) = session_user)
             THEN boot_val ELSE reset_val END FROM pg_settings WHERE name = 'search_path')) AS path
        FROM roles)
      SELECT ARRAY(
        SELECT 'n' || n.oid
        FROM regexp_matches(path, '"((?:[^"]|"")*)"|([^\\s,]+)', 'g') WITH ORDINALITY words (word, place),
          coalesce(replace(word[1], '""', '"'), lower(word[2])) name
          JOIN pg_namespace n ON nspname = CASE name WHEN '$user' THEN pg_get_userbyid(role)::text ELSE name END
        ORDER BY place)
      FROM paths ORDER BY rank, role
      """;

  public static SearchPaths read(Connection connection) throws SQLException {
    return new SearchPaths(
        Queries.list(connection, QUERY, row -> List.of((String[]) row.getArray(1).getArray()))
            .stream()
            .distinct()
            .toList());
  }
}
