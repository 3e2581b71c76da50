package io.tailrace.source.postgres.snapshot;

import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What the text of a table's values depends on. Renaming an enum's label or altering a composite
 * type ignores the table's lock and changes that text at once, ahead of the description that the
 * target would need to read it. Labels go by their versions, so a rename shows even once undone.
 *
 * <p>It also holds what makes it safe to leave a dropped column out: a column that has come to
 * identify rows, or that another was computed from until its expression was dropped, is needed.
 *
 * @param forms by attnum, by "t" and a type's oid, and for the replica identity. Cursors store them
 */
record TextDependencies(Map<String, String> forms) {
  private static final String TYPE = "t";
  private static final String IDENTITY = "key";

  /** Gives a table's id, a form's key and the form, for the tables whose ids it is given. */
  static final String QUERY =
      """
      WITH RECURSIVE asked (id) AS (SELECT unnest(?::oid[])), own AS (
        SELECT a.* FROM asked, LATERAL (
          SELECT attrelid, attnum, atttypid, attgenerated FROM pg_attribute
           WHERE attrelid = id AND attnum > 0 AND NOT attisdropped OFFSET 0) a
      ), used (id, type) AS (
        SELECT attrelid, atttypid FROM own WHERE atttypid >= 16384
        UNION
        SELECT id, part FROM used, LATERAL (
          SELECT part FROM pg_type t, LATERAL (
            VALUES (t.typelem), (t.typbasetype)
            UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
            UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)) p (part)
           WHERE t.oid = used.type AND part >= 16384 OFFSET 0) parts
      )
      SELECT attrelid, attnum::text, concat(atttypid, attgenerated) FROM own
      UNION ALL
      SELECT id, 'key', identity FROM asked, LATERAL (
        SELECT concat(relreplident, ARRAY(
          SELECT indkey::text FROM pg_index WHERE indrelid = id AND (indisprimary OR indisreplident) ORDER BY 1))
          FROM pg_class WHERE oid = id OFFSET 0) c (identity)
      UNION ALL
      SELECT id, 't' || type, left(encode(sha256(concat(
          ARRAY(SELECT oid || ':' || xmin FROM pg_enum WHERE enumtypid = type ORDER BY oid),
          ARRAY(SELECT atttypid FROM pg_attribute
                 WHERE attrelid = (SELECT typrelid FROM pg_type WHERE oid = type) AND attnum > 0
                 ORDER BY attnum))::bytea), 'hex'), 12)
        FROM used
      """;

  /** A row of {@link #QUERY}. */
  record Form(String table, String key, String text) {
    static Form read(ResultSet row) throws SQLException {
      return new Form(row.getString(1), row.getString(2), row.getString(3));
    }
  }

  /** By the id of each table that exists. */
  static Map<String, TextDependencies> read(Connection connection, Collection<String> tables)
      throws SQLException {
    return Queries.list(connection, QUERY, Form::read, tables).stream()
        .collect(
            Collectors.groupingBy(
                Form::table,
                Collectors.collectingAndThen(Collectors.toList(), TextDependencies::of)));
  }

  static TextDependencies of(List<Form> forms) {
    return new TextDependencies(forms.stream().collect(Collectors.toMap(Form::key, Form::text)));
  }

  /** Without what is known of the table itself. */
  TextDependencies ofTypes() {
    Map<String, String> types = new HashMap<>(forms);
    types.keySet().removeIf(key -> !key.startsWith(TYPE));
    return new TextDependencies(types);
  }

  /** What was added or dropped since is in no captured row. */
  void requireAgreement(TextDependencies later) {
    forms.forEach(
        (key, form) -> {
          if (!form.equals(later.forms.getOrDefault(key, form))) {
            throw key.equals(IDENTITY) ? LockedTable.keyAltered() : LockedTable.typeAltered();
          }
        });
  }
}
