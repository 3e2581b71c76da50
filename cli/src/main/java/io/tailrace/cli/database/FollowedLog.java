package io.tailrace.cli.database;

import io.tailrace.cli.control.TerminalText;
import io.tailrace.core.config.NameList;
import io.tailrace.core.log.OutputMark;
import io.tailrace.core.model.Json;
import io.tailrace.sink.postgres.state.StateQueries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a target records of one log that a sink applies to it.
 *
 * @param epoch of the source; null, like lineage and position, until the log's first frame
 * @param runs the latest runs of the source, ending with the one that is followed
 * @param sequence the last frame of that run that was applied
 * @param connected whether a sink task holds the log now
 * @param leftOut how many of the source's objects the target is not given
 * @param leftOutTables the names of the tables among those
 * @param settings the sink's settings that shape the copy
 * @param tables by their names at the source
 */
public record FollowedLog(
    String topic,
    @Nullable String epoch,
    List<String> runs,
    long sequence,
    @Nullable String lineage,
    @Nullable String position,
    @Nullable Double lagSeconds,
    boolean connected,
    @Nullable String gap,
    long deadLetters,
    long leftOut,
    List<String> leftOutTables,
    Map<String, String> settings,
    Map<String, TableProgress> tables) {

  private static final int TABLES_NAMED = 5;

  /** None for a database that no sink has written. */
  public static List<FollowedLog> readAll(Connection target) throws SQLException {
    return Database.hasSinkState(target)
        ? StateQueries.logs(target).stream()
            .map(log -> Json.fromTree(log, FollowedLog.class))
            .toList()
        : List.of();
  }

  /** Whether the target has committed this frame, or has gone on to a later run. */
  public boolean hasReached(OutputMark mark) {
    int run = runs.indexOf(mark.stream());
    return run >= 0 && (run < runs.size() - 1 || sequence >= mark.count());
  }

  public long count(Predicate<TableProgress> state) {
    return tables.values().stream().filter(state).count();
  }

  /** The tables, and those that are equally busy by name. */
  public List<Map.Entry<String, TableProgress>> busiestFirst() {
    return new TreeMap<>(tables)
        .entrySet().stream()
            .sorted(Map.Entry.comparingByValue(TableProgress.BUSIEST_FIRST))
            .toList();
  }

  /** Whether tables are still to come: the target hears of one only when its snapshot begins. */
  public boolean isCopying() {
    return tables.isEmpty() || tables.values().stream().anyMatch(TableProgress::isCopying);
  }

  /** A sentence on what is left out, if anything is. That alone is no trouble. */
  public Optional<String> omissions() {
    return leftOut == 0
        ? Optional.empty()
        : Optional.of(
            "Topic %s has %s left out. The target's view tailrace.left_out says which, and why."
                .formatted(topic, TerminalText.count(leftOut, "object")));
  }

  /** What keeps the target from being a live copy, and what to do about it. */
  public List<String> troubles() {
    List<String> troubles = new ArrayList<>();
    if (!connected) {
      troubles.add("No sink task is applying topic " + topic + ".");
    }
    if (gap != null) {
      troubles.add(gap + " Run 'tailrace resync'.");
    }
    troubles.addAll(breakages(name -> true));
    if (deadLetters > 0) {
      troubles.add(
          "Topic %s has %s in quarantine. 'tailrace quarantine' lists the causes; once they are mended, add --retry."
              .formatted(topic, TerminalText.count(deadLetters, "change")));
    }
    return troubles;
  }

  /** Each broken table among these with its cause, and then what mends them. */
  public List<String> breakages(Predicate<String> among) {
    List<String> lines = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    tables.forEach(
        (name, table) -> {
          if (!table.isBroken() || !among.test(name)) {
            return;
          }
          if (table.cause() != null) {
            lines.add(name + " is broken: " + table.cause());
          } else {
            missing.add(name);
          }
        });
    if (!lines.isEmpty()) {
      lines.add(
          "Mend the cause and run 'tailrace resync' for the table, or drop or exclude it on the source.");
    }
    if (!missing.isEmpty()) {
      String names = NameList.some(missing, TABLES_NAMED);
      lines.add("Changes are missing from " + names + ". Run 'tailrace resync'.");
    }
    return lines;
  }
}
