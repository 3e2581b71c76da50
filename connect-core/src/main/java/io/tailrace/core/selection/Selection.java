package io.tailrace.core.selection;

import io.tailrace.core.config.Findings;
import java.util.List;
import java.util.stream.Stream;

/**
 * The tables and columns that a source mirrors. With nothing included by name, all are. Where an
 * object's id is at hand, ask with it: its name may not be the one that was last observed.
 *
 * @param optional the rules that need not match anything
 */
public record Selection(
    List<NamePattern> included,
    List<NamePattern> excluded,
    List<NamePattern> excludedColumns,
    List<NamePattern> optional,
    RuleMatches matches) {
  public static final String INCLUDE = "tables.include";
  public static final String EXCLUDE = "tables.exclude";
  public static final String EXCLUDE_COLUMNS = "columns.exclude";
  public static final String OPTIONAL = "selection.optional";

  public static final String TABLE_FORM = "schema.table";
  public static final String COLUMN_FORM = "schema.table.column";

  /** Reads the values of the three keys. */
  public static Selection parse(String include, String exclude, String excludeColumns) {
    return parse(include, exclude, excludeColumns, "");
  }

  /** Reads the values of the four keys. */
  public static Selection parse(
      String include, String exclude, String excludeColumns, String optional) {
    List<NamePattern> included = NamePattern.parseList(INCLUDE, include, TABLE_FORM);
    List<NamePattern> tables = NamePattern.parseList(EXCLUDE, exclude, TABLE_FORM);
    List<NamePattern> columns = NamePattern.parseList(EXCLUDE_COLUMNS, excludeColumns, COLUMN_FORM);
    return new Selection(
        included,
        tables,
        columns,
        parseOptional(optional),
        new RuleMatches(included, tables, columns));
  }

  /** Reads rules for tables and for columns alike. */
  public static List<NamePattern> parseOptional(String rules) {
    return NamePattern.parseList(OPTIONAL, rules, TABLE_FORM, COLUMN_FORM);
  }

  public boolean includes(String schema, String table) {
    return included.isEmpty() || anyMatches(included, schema, table);
  }

  public boolean excludes(String schema, String table) {
    return anyMatches(excluded, schema, table) || matches.excludesName(schema, table);
  }

  /** Whether an exclusion follows the table with this id. */
  public boolean excludesId(String table) {
    return matches.excludes(table, ExclusionRule.TABLE);
  }

  /** Whether an exclusion follows the column with these ids. */
  public boolean excludesId(String table, int column) {
    return matches.excludes(table, column);
  }

  public boolean hasTable(String schema, String table) {
    return includes(schema, table) && !excludes(schema, table);
  }

  public boolean hasTable(String id, String schema, String table) {
    return hasTable(schema, table) && !excludesId(id);
  }

  /**
   * A partition is selected if a rule includes it or a table above it, and none excludes any of
   * them. The PostgreSQL source's event triggers apply the same rule in SQL.
   *
   * @param names the table's, and those of the tables that it is a partition of
   */
  public boolean hasTable(List<? extends TableName> names) {
    return names.stream().anyMatch(it -> includes(it.schema(), it.table()))
        && names.stream().noneMatch(it -> excludes(it.schema(), it.table()));
  }

  /**
   * A column that is excluded in a parent is excluded in its children, whose rows the parent shows.
   *
   * @param names the table's, and those of the tables that it is a partition of or inherits from
   */
  public boolean hasColumn(List<? extends TableName> names, String column) {
    return names.stream().allMatch(it -> hasColumn(it.schema(), it.table(), column));
  }

  public boolean hasColumn(String schema, String table, String column) {
    return !anyMatches(excludedColumns, schema, table, column)
        && !matches.excludesName(schema, table, column);
  }

  public boolean hasColumn(String id, String schema, String table, int columnId, String column) {
    return hasColumn(schema, table, column) && !excludesId(id, columnId);
  }

  /** Refuses the rules that would publish or drop data by a typo. Observe the catalog first. */
  public void check(Findings findings) {
    checkExclusions(findings);
    boolean selects = included.stream().anyMatch(matches::hasSelected);
    for (NamePattern rule : required(included).filter(it -> !matches.hasSelected(it)).toList()) {
      String problem = "'%s' in %s selects no table".formatted(rule.text(), INCLUDE);
      if (selects) {
        findings.warning(INCLUDE, problem + '.');
      } else {
        findings.error(
            INCLUDE,
            "%s, so nothing would be mirrored. Correct it, or list it in %s too if the table is yet to come."
                .formatted(problem, OPTIONAL));
      }
    }
  }

  /** The part of {@link #check} that keeps data from being published. */
  public void checkExclusions(Findings findings) {
    requireMatch(EXCLUDE, excluded, findings);
    requireMatch(EXCLUDE_COLUMNS, excludedColumns, findings);
  }

  private void requireMatch(String key, List<NamePattern> rules, Findings findings) {
    for (NamePattern rule : required(rules).filter(it -> !matches.hasMatched(it)).toList()) {
      findings.error(
          key,
          ("'%s' in %s matches nothing in the database, so it would keep nothing back. Correct it."
                  + " If it is right, and its object is yet to come or has gone, list it in %s too.")
              .formatted(rule.text(), key, OPTIONAL));
    }
  }

  private Stream<NamePattern> required(List<NamePattern> rules) {
    return rules.stream()
        .filter(rule -> optional.stream().noneMatch(it -> it.canonical().equals(rule.canonical())));
  }

  private static boolean anyMatches(List<NamePattern> patterns, String... names) {
    return patterns.stream().anyMatch(pattern -> pattern.matches(names));
  }
}
