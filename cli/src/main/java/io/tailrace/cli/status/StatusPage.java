package io.tailrace.cli.status;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.database.FollowedLog;
import io.tailrace.cli.database.TableProgress;
import io.tailrace.cli.rest.ConnectorStatus;
import io.tailrace.core.log.SourceOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Gathers a line for each part of a pipeline, and remembers whether any needs attention. */
final class StatusPage {
  private final List<StatusLine> lines = new ArrayList<>();
  private final boolean listsLiveTables;
  private boolean troubled;
  private boolean incomplete;

  StatusPage(boolean listsLiveTables) {
    this.listsLiveTables = listsLiveTables;
  }

  void beginPipeline() {
    if (!lines.isEmpty()) {
      line("", "");
    }
  }

  void source(
      DeployedConnector source, Optional<ConnectorStatus> status, Optional<SourceOffset> offset) {
    String progress =
        offset
            .map(stored -> "at " + stored.position() + copies(stored))
            .orElse("with no offset stored yet");
    connector("source", source, status, ", topic " + source.topic() + " " + progress);
  }

  private static String copies(SourceOffset offset) {
    int pending = offset.pendingTables();
    return (offset.copying() ? ", copying" : "")
        + (pending == 0 ? "" : ", " + TerminalText.count(pending, "table") + " to go");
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
    line(
        "target",
        "%s: topic %s %s%s, %d of %s live"
            .formatted(
                target,
                log.topic(),
                log.position() == null ? "not begun" : "at " + log.position(),
                log.lagSeconds() == null ? "" : ", " + age(log.lagSeconds()) + " behind",
                log.count(TableProgress::isLive),
                TerminalText.count(log.tables().size(), "table")));
    log.busiestFirst().stream()
        .filter(table -> listsLiveTables || !table.getValue().isLive())
        .forEach(table -> lines.add(new StatusLine.Table(table.getKey(), table.getValue())));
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

  List<StatusLine> lines() {
    return lines;
  }

  int exitStatus() {
    return troubled ? 1 : incomplete ? 2 : 0;
  }

  void trouble(String text) {
    line("", "! " + text);
    troubled = true;
  }

  private void line(String label, String text) {
    lines.add(new StatusLine.Text(label, text));
  }

  /** Two servers' clocks may disagree, so an age can be below zero. */
  private static String age(double seconds) {
    return seconds < 120
        ? String.format(Locale.ROOT, "%.1f s", Math.max(0, seconds))
        : TerminalText.duration(Math.round(seconds));
  }
}
