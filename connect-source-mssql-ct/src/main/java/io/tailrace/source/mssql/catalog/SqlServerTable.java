package io.tailrace.source.mssql.catalog;

import static java.util.stream.Collectors.toMap;

import io.tailrace.core.selection.Selection;
import io.tailrace.core.selection.SourceRelation;
import io.tailrace.source.mssql.jdbc.Session;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A table as the catalog has it.
 *
 * @param beginVersion where its history began; TRUNCATE sets it anew. Empty if it is not tracked
 * @param filtered whether row-level security may hide rows
 * @param columns the selected columns and the key's; none if it is not tracked
 */
public record SqlServerTable(
    int objectId,
    String schema,
    String name,
    OptionalLong beginVersion,
    boolean filtered,
    List<SqlServerColumn> columns) {

  public String id() {
    return Integer.toString(objectId);
  }

  public String label() {
    return schema + '.' + name;
  }

  public String quoted() {
    return Session.quote(schema) + '.' + Session.quote(name);
  }

  public List<SqlServerColumn> key() {
    return columns.stream()
        .filter(SqlServerColumn::isKey)
        .sorted(Comparator.comparingInt(SqlServerColumn::keyOrdinal))
        .toList();
  }

  SourceRelation relation() {
    Map<Integer, String> names =
        columns.stream().collect(toMap(SqlServerColumn::id, SqlServerColumn::name));
    return SourceRelation.table(id(), schema, name, names);
  }

  /** With the selected columns only, and those of the key. */
  SqlServerTable within(Selection selection) {
    List<SqlServerColumn> kept =
        columns.stream()
            .filter(it -> it.isKey() || selection.hasColumn(id(), schema, name, it.id(), it.name()))
            .toList();
    return new SqlServerTable(objectId, schema, name, beginVersion, filtered, kept);
  }

  public SqlServerTable beginningAt(long version) {
    return new SqlServerTable(objectId, schema, name, OptionalLong.of(version), filtered, columns);
  }

  /** Why the rows that were mirrored from an earlier state may be wrong now, if they may. */
  public Optional<String> rewrittenSince(SqlServerTable earlier) {
    Map<Integer, SqlServerColumn> before = new HashMap<>();
    earlier.columns.forEach(column -> before.put(column.id(), column));
    SqlServerColumn renamedLast = null;
    for (SqlServerColumn column : columns) {
      SqlServerColumn old = before.get(column.id());
      if (old == null) {
        return Optional.of("column " + column.name() + " was added");
      } else if (!column.keepsValuesOf(old) || column.keyOrdinal() != old.keyOrdinal()) {
        return Optional.of("column " + column.name() + " was altered");
      }
      renamedLast = column.name().equals(old.name()) ? null : column;
    }
    // Nothing promises that a new column does not take the id of a dropped last one.
    return Optional.ofNullable(renamedLast)
        .map(column -> "its last column, " + column.name() + ", was renamed or replaced");
  }
}
