package io.tailrace.core.config;

import java.util.List;

/** The tables and columns that a source mirrors. With nothing included by name, all are. */
public record Selection(
    List<NamePattern> included, List<NamePattern> excluded, List<NamePattern> excludedColumns) {

  public static final String INCLUDE = "tables.include";
  public static final String EXCLUDE = "tables.exclude";
  public static final String EXCLUDE_COLUMNS = "columns.exclude";
  public static final String TABLE_FORM = "schema.table";
  public static final String COLUMN_FORM = "schema.table.column";

  /** Reads the values of the three keys. */
  public static Selection parse(String include, String exclude, String excludeColumns) {
    return new Selection(
        NamePattern.parseList(INCLUDE, include, TABLE_FORM),
        NamePattern.parseList(EXCLUDE, exclude, TABLE_FORM),
        NamePattern.parseList(EXCLUDE_COLUMNS, excludeColumns, COLUMN_FORM));
  }

  public boolean hasTable(String schema, String table) {
    return (included.isEmpty() || anyMatches(included, schema, table))
        && !anyMatches(excluded, schema, table);
  }

  public boolean hasColumn(String schema, String table, String column) {
    return !anyMatches(excludedColumns, schema, table, column);
  }

  private static boolean anyMatches(List<NamePattern> patterns, String... names) {
    return patterns.stream().anyMatch(pattern -> pattern.matches(names));
  }
}
