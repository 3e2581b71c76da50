package io.tailrace.cli.repair;

import io.tailrace.cli.database.FollowedLog;
import io.tailrace.core.selection.NamePattern;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The tables that a resync was asked for, as far as a sink's progress tells.
 *
 * @param patterns none for all
 */
record NamedTables(List<NamePattern> patterns) {

  /**
   * Which of a log's tables may be among them. A partitioned table stands for its partitions, and
   * the log lists those without their parents. So a table is ruled out only if each name is that of
   * another listed one.
   *
   * @param snapshotsPending otherwise a waiting table has left the selection, and its name may be
   *     reused
   */
  Predicate<String> in(FollowedLog log, boolean snapshotsPending) {
    List<String> listed =
        log.tables().entrySet().stream()
            .filter(table -> snapshotsPending || !table.getValue().awaitsCopy())
            .map(Map.Entry::getKey)
            .toList();
    boolean exact =
        !patterns.isEmpty()
            && patterns.stream()
                .allMatch(
                    pattern ->
                        !pattern.text().contains("*")
                            && listed.stream().anyMatch(label -> matches(pattern, label)));
    return label -> !exact || patterns.stream().anyMatch(pattern -> matches(pattern, label));
  }

  /** A label has no quotes, so any of its dots may end the schema. */
  private static boolean matches(NamePattern pattern, String label) {
    return IntStream.range(0, label.length())
        .filter(i -> label.charAt(i) == '.')
        .anyMatch(dot -> pattern.matches(label.substring(0, dot), label.substring(dot + 1)));
  }
}
