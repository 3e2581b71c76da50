package io.tailrace.cli.status;

import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.database.TableProgress;
import java.util.List;

/** One line of a {@link StatusPage}. Its texts hold nothing that a terminal would act on. */
sealed interface StatusLine {
  /** The width of the labels. */
  int MARGIN = 8;

  record Text(String label, String text) implements StatusLine {
    public Text {
      text = TerminalText.oneLine(text);
    }
  }

  record Table(String name, TableProgress progress) implements StatusLine {
    public Table {
      name = TerminalText.oneLine(name);
    }
  }

  /** As plain text, of any width. */
  static List<String> plain(List<StatusLine> lines) {
    int width =
        lines.stream()
            .mapToInt(line -> line instanceof Table table ? table.name.length() : 0)
            .max()
            .orElse(0);
    return lines.stream()
        .map(
            line ->
                line instanceof Table table
                    ? new Text(
                        "",
                        table.name
                            + " ".repeat(width - table.name.length() + 2)
                            + table.progress.summary())
                    : (Text) line)
        .map(line -> (line.label + " ".repeat(MARGIN - line.label.length()) + line.text))
        .map(String::stripTrailing)
        .toList();
  }
}
