package io.tailrace.cli.status;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.database.FollowedLog;
import io.tailrace.cli.database.FollowedLog.TableProgress;
import io.tailrace.cli.rest.ConnectorStatus;
import io.tailrace.core.log.SourceOffset;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Prints a line for each part of a pipeline, and remembers whether any needs attention. */
final class StatusPage {
  private final PrintWriter out;
  private final boolean listsLiveTables;
  private boolean begun;
  private boolean troubled;
  private boolean incomplete;

  StatusPage(PrintWriter out, boolean listsLiveTables) {
    this.out = out;
    this.listsLiveTables = listsLiveTables;
  }

  void beginPipeline() {
    if (begun) {
      out.println();
    }
    begun = true;
  }

  void source(
      DeployedConnector source, Optional<ConnectorStatus> status, Optional<SourceOffset> offset) {
    String progress =
        offset
            .map(stored -> "at " + stored.position() + (stored.copying() ? ", copying" : ""))
            .orElse("with no offset stored yet");
    connector("source", source, status, ", topic " + source.topic() + " " + progress);
  }

  void sink(DeployedConnector sink, Optional<ConnectorStatus> status) {
    connector("sink", sink, status, "");
  }

  private void connector(
      String role, DeployedConnector connector, Optional<ConnectorStatus> status, String more) {
    String state = status.map(ConnectorStatus::state).orElse("UNASSIGNED");
    line(role, connector.name() + ": " + state.toLowerCase(Locale.ROOT) + more);
    troubled |= status.filter(ConnectorStatus::isRunning).isEmpty();
    status.flatMap(ConnectorStatus::failure).ifPresent(this::trouble);
  }

  void log(String target, FollowedLog log) {
    Map<String, TableProgress> tables = new TreeMap<>(log.tables());
    line(
        "target",
        "%s: topic %s %s%s, %d of %s live"
            .formatted(
                target,
                log.topic(),
                log.position() == null ? "not begun" : "at " + log.position(),
                log.lagSeconds() == null ? "" : ", " + age(log.lagSeconds()) + " behind",
                log.count(TableProgress::isLive),
                TerminalText.count(tables.size(), "table")));
    tables.values().removeIf(table -> table.isLive() && !listsLiveTables);
    int width = tables.keySet().stream().mapToInt(String::length).max().orElse(0);
    tables.forEach(
        (name, table) -> {
          String rows =
              table.isCopying()
                  ? ", " + TerminalText.count(table.copiedRows(), "row") + " so far"
                  : "";
          line("", name + " ".repeat(width - name.length() + 2) + table.state() + rows);
        });
    log.omissions().ifPresent(text -> line("", text));
    log.troubles().forEach(this::trouble);
  }

  void noLog(String target) {
    line("target", target + ": it records no log of this sink");
  }

  void unreadTarget(String reason) {
    line("target", "not read; --target gives its URL. " + reason);
    incomplete = true;
  }

  int exitStatus() {
    return troubled ? 1 : incomplete ? 2 : 0;
  }

  private void trouble(String text) {
    line("", "! " + text);
    troubled = true;
  }

  private void line(String label, String text) {
    out.printf("%-8s%s%n", label, TerminalText.oneLine(text));
  }

  /** Two servers' clocks may disagree, so an age can be below zero. */
  private static String age(double seconds) {
    if (seconds < 120) {
      return String.format(Locale.ROOT, "%.1f s", Math.max(0, seconds));
    }
    long minutes = Math.round(seconds / 60);
    return minutes < 120 ? minutes + " min" : minutes / 60 + " h " + minutes % 60 + " min";
  }
}
