package io.tailrace.source.postgres.snapshot;

import io.tailrace.core.model.Table;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/**
 * What the text of a table's values depends on. Renaming an enum's label or altering a composite
 * type ignores the table's lock and changes that text at once, ahead of the description that the
 * target would need to read it.
 *
 * <p>It also holds what makes it safe to leave a dropped column out: a column that has come to
 * identify rows, or that another was computed from until its expression was dropped, is needed.
 */
record TextDependencies(Map<String, String> forms) {
  private static final String QUERY =
      """
      WITH RECURSIVE own AS (
        SELECT attrelid, attnum, atttypid, attgenerated FROM pg_attribute
         WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped
      ), used(type) AS (
        SELECT atttypid FROM own WHERE atttypid >= 16384
        UNION
        SELECT part FROM used JOIN pg_type t ON t.oid = used.type, LATERAL (
          VALUES (t.typelem), (t.typbasetype)
          UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
          UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) p(part)
         WHERE part >= 16384
      )
      SELECT 'column ' || attnum, concat(atttypid, attgenerated) FROM own
      UNION ALL
      SELECT 'identity', concat(relreplident, ARRAY(
        SELECT indkey::text FROM pg_index WHERE indrelid = c.oid AND (indisprimary OR indisreplident) ORDER BY 1))
      FROM pg_class c WHERE oid = (SELECT min(attrelid) FROM own)
      UNION ALL
      SELECT 'label ' || oid, convert_to(enumlabel, 'SQL_ASCII')::text FROM pg_enum WHERE enumtypid = ANY (ARRAY(TABLE used))
      UNION ALL
      SELECT 'type ' || oid,
             ARRAY(SELECT atttypid FROM pg_attribute
                    WHERE attrelid = typrelid AND attnum > 0 ORDER BY attnum)::text
        FROM pg_type WHERE oid = ANY (ARRAY(TABLE used))
      """;

  static TextDependencies read(Connection connection, Table table) throws SQLException {
    Map<String, String> forms = new HashMap<>();
    Queries.list(
            connection, QUERY, row -> Map.entry(row.getString(1), row.getString(2)), table.id())
        .forEach(form -> forms.put(form.getKey(), form.getValue()));
    return new TextDependencies(forms);
  }

  /** What was added or dropped since is in no captured row. */
  boolean agreeWith(TextDependencies later) {
    return forms.entrySet().stream()
        .allMatch(
            form ->
                form.getValue().equals(later.forms.getOrDefault(form.getKey(), form.getValue())));
  }
}
