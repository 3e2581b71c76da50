package io.tailrace.source.postgres.ddl;

import io.tailrace.core.model.Fingerprint;
import io.tailrace.core.source.api.Feed;
import io.tailrace.postgres.Queries;
import io.tailrace.source.postgres.describe.ObjectName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;

/**
 * Without event triggers, finds the renames that comparing names cannot: one that was undone, and
 * one from before the connector opened.
 */
final class NameVersionCheck {
  /** The offset's note with the digest of all names and their versions. */
  private static final String NOTE = "names";

  /**
   * What a rename leaves behind, even if it is undone. A relation's own row also changes with each
   * TRUNCATE, so the row of its row type stands for it.
   */
  private static final String VERSIONS =
      """
      SELECT id || ' ' || xmin FROM (
        SELECT unnest(ARRAY['t' || oid, typrelid::text]), xmin FROM pg_type WHERE oid >= 16384
        UNION ALL SELECT 'n' || oid, xmin FROM pg_namespace
        UNION ALL SELECT 'f' || oid, xmin FROM pg_proc WHERE oid >= 16384
        UNION ALL SELECT 'o' || oid, xmin FROM pg_collation WHERE oid >= 16384) objects (id, xmin)
      """;

  private Map<String, String> versions = Map.of();
  private String digest;
  private String noted;

  NameVersionCheck(Map<String, String> notes) {
    digest = notes.getOrDefault(NOTE, "");
    noted = digest;
  }

  /**
   * Whether any of these objects may have been renamed since the last call, or since the offset.
   */
  boolean findsRename(Connection connection, Map<String, ObjectName> names) throws SQLException {
    Map<String, String> earlier = versions;
    boolean renamed = false;
    versions = new TreeMap<>();
    for (String line : Queries.texts(connection, VERSIONS)) {
      String id = line.substring(0, line.indexOf(' '));
      if (names.containsKey(id)) {
        versions.put(id, line);
        renamed |= !earlier.getOrDefault(id, line).equals(line);
      }
    }
    String before = digest;
    digest = Fingerprint.of(new TreeMap<>(names), versions);
    return renamed || (earlier.isEmpty() && !before.isEmpty() && !before.equals(digest));
  }

  /** No table has values that name objects. */
  void clear() {
    digest = "";
  }

  void note(Feed feed) {
    if (!noted.equals(digest)) {
      noted = digest;
      feed.note(NOTE, digest);
    }
  }
}
