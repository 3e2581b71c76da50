package io.tailrace.cli.mirror;

import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.database.FollowedLog;
import io.tailrace.cli.database.TableProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Says how the copies under way stand, as far as that has changed since it last did. */
final class CopyReport {
  private static final int TABLES_LISTED = 5;

  private List<String> last = List.of();
  private boolean busy;

  /**
   * @param pending how many tables the source has yet to read to their end
   */
  List<String> news(FollowedLog log, int pending) {
    List<Map.Entry<String, TableProgress>> copies =
        log.busiestFirst().stream()
            .filter(table -> table.getValue().isCopying() || table.getValue().waitingFor() != null)
            .toList();
    List<String> lines = new ArrayList<>();
    copies.stream()
        .limit(TABLES_LISTED)
        .forEach(table -> lines.add(table.getKey() + ": " + table.getValue().summary()));
    boolean wasBusy = busy;
    busy = !copies.isEmpty() || pending > 0;
    if (busy || wasBusy) {
      lines.add(
          "%s live, %d copying%s."
              .formatted(
                  TerminalText.count(log.count(TableProgress::isLive), "table"),
                  log.count(TableProgress::isCopying),
                  pending == 0 ? "" : "; the source has " + pending + " to go"));
    }
    List<String> before = last;
    last = lines;
    return lines.stream()
        .filter(line -> !before.contains(line))
        .map(TerminalText::oneLine)
        .toList();
  }

  /** Whether the last look found a copy under way. */
  boolean isBusy() {
    return busy;
  }
}
