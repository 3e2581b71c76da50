package io.tailrace.cli.status;

import io.tailrace.cli.control.Polling;
import io.tailrace.cli.control.TerminalText;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Shows one page after another: on a terminal each in place of the last, elsewhere as plain lines.
 * It changes no mode of the terminal, so Ctrl-C leaves nothing to restore.
 */
final class StatusWatch {
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  private static final String ERASE_LINE = "\033[K";
  private static final String ERASE_BELOW = "\033[J";

  private final PrintWriter out;
  private final Supplier<Optional<ScreenSize>> screen;
  private int drawnRows;

  /** The size is asked anew for each page, as the window may have changed. */
  StatusWatch(PrintWriter out, Supplier<Optional<ScreenSize>> screen) {
    this.out = out;
    this.screen = screen;
  }

  /** Returns when nobody reads the output any more. */
  void run(Supplier<StatusPage> pages) {
    while (true) {
      List<StatusLine> lines = new ArrayList<>(pages.get().lines());
      lines.add(0, new StatusLine.Text("as of", TerminalText.timeOfDay()));
      show(lines);
      // System.out keeps its errors from a writer that wraps it.
      if (out.checkError() || System.out.checkError()) {
        return;
      }
      Polling.pause(INTERVAL);
    }
  }

  void show(List<StatusLine> lines) {
    Optional<ScreenSize> size = screen.get();
    if (size.isPresent()) {
      List<String> rows = new BarLayout(lines, size.get()).rows();
      StringBuilder page = new StringBuilder(drawnRows == 0 ? "" : "\r\033[" + drawnRows + 'A');
      rows.forEach(row -> page.append(row).append(ERASE_LINE).append('\n'));
      out.print(page.append(ERASE_BELOW));
      drawnRows = rows.size();
    } else {
      StatusLine.plain(lines).forEach(out::println);
      out.println();
      drawnRows = 0;
    }
    out.flush();
  }
}
