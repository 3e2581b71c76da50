package io.tailrace.cli.verify;

import io.tailrace.cli.control.TerminalText;
import java.io.PrintWriter;
import java.io.Writer;

/** One line of a terminal that shows how many of the estimated rows have been read. */
final class ProgressBar implements AutoCloseable {
  private static final int WIDTH = 20;

  private final PrintWriter terminal;
  private long total;
  private long done;

  /** Where the current step ends, however wrong its estimate was. */
  private long stepEnd;

  private String label = "";
  private int drawn;

  ProgressBar(PrintWriter terminal) {
    this.terminal = terminal;
  }

  static ProgressBar hidden() {
    return new ProgressBar(new PrintWriter(Writer.nullWriter()));
  }

  void start(long estimatedRows) {
    total = estimatedRows;
    done = 0;
    stepEnd = 0;
  }

  void begin(String step, long estimatedRows) {
    label = TerminalText.oneLine(step);
    done = stepEnd;
    stepEnd += estimatedRows;
    advance(0);
  }

  void advance(long rows) {
    done = Math.min(stepEnd, done + rows);
    int percent = total == 0 ? 0 : (int) (100 * done / total);
    int filled = percent * WIDTH / 100;
    draw(
        "[%s%s] %3d%% %.50s"
            .formatted("#".repeat(filled), "-".repeat(WIDTH - filled), percent, label));
  }

  private void draw(String line) {
    terminal.print('\r' + line + " ".repeat(Math.max(0, drawn - line.length())));
    terminal.flush();
    drawn = line.length();
  }

  @Override
  public void close() {
    draw("");
    terminal.print('\r');
    terminal.flush();
  }
}
