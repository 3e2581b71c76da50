package io.tailrace.core.config;

import java.util.List;
import java.util.function.Predicate;

/** Warns of each pattern of a selection that matches nothing, as a mistyped one would. */
public record PatternCheck(Predicate<NamePattern> namesTable, Predicate<NamePattern> namesColumn) {

  /** A table of the source, selected or not, with its excluded columns too. */
  public record Names(String schema, String table, List<String> columns) {
    private boolean hasColumn(NamePattern pattern) {
      return columns.stream().anyMatch(column -> pattern.matches(schema, table, column));
    }
  }

  /** For a source whose tables go by no name but their own. */
  public static PatternCheck among(List<Names> tables) {
    return new PatternCheck(
        pattern -> tables.stream().anyMatch(it -> pattern.matches(it.schema(), it.table())),
        pattern -> tables.stream().anyMatch(it -> it.hasColumn(pattern)));
  }

  /**
   * Adds a warning under the key of each such pattern.
   *
   * @param place where the names were looked for, such as "the database"
   */
  public void run(Selection selection, String place, Findings findings) {
    warn(Selection.INCLUDE, selection.included(), namesTable, place, findings);
    warn(Selection.EXCLUDE, selection.excluded(), namesTable, place, findings);
    warn(Selection.EXCLUDE_COLUMNS, selection.excludedColumns(), namesColumn, place, findings);
  }

  private static void warn(
      String key,
      List<NamePattern> patterns,
      Predicate<NamePattern> matches,
      String place,
      Findings findings) {
    for (NamePattern pattern : patterns) {
      if (!matches.test(pattern)) {
        findings.warning(
            key, "'%s' in %s matches nothing in %s.".formatted(pattern.text(), key, place));
      }
    }
  }
}
