package io.tailrace.cli.status;

import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.database.TableProgress;
import java.util.ArrayList;
import java.util.List;

/**
 * Lays a page out for a terminal, with a bar for each copy. The result fits with a row and a column
 * to spare, since a line that the terminal wraps or scrolls away cannot be drawn over.
 */
final class BarLayout {
  private static final int LONGEST_BAR = 20;
  private static final String CUT = "..";

  private final List<StatusLine> lines;
  private final int height;
  private final int width;
  private final int margin;
  private final int nameWidth;
  private final int barWidth;

  BarLayout(List<StatusLine> lines, ScreenSize screen) {
    this.lines = lines;
    height = Math.max(1, screen.rows() - 1);
    width = Math.max(1, screen.columns() - 1);
    margin = width < 60 ? 0 : StatusLine.MARGIN;
    int longest =
        lines.stream()
            .mapToInt(line -> line instanceof StatusLine.Table table ? columns(table.name()) : 0)
            .max()
            .orElse(0);
    nameWidth = Math.min(longest, Math.max(CUT.length() + 2, width * 2 / 5));
    barWidth = Math.min(LONGEST_BAR, width / 6);
  }

  /** Where the rows do not suffice, the last tables give way, so that the troubles stay. */
  List<String> rows() {
    List<List<String>> blocks = lines.stream().map(this::rowsOf).toList();
    int needed = blocks.stream().mapToInt(List::size).sum();
    boolean[] hidden = new boolean[lines.size()];
    int hiddenTables = 0;
    for (int i = lines.size() - 1; i >= 0 && needed > height; i--) {
      if (lines.get(i) instanceof StatusLine.Table) {
        // The first makes room for the row that counts them too.
        needed -= blocks.get(i).size() - (hiddenTables == 0 ? 1 : 0);
        hidden[i] = true;
        hiddenTables++;
      }
    }
    List<String> rows = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      if (!hidden[i]) {
        rows.addAll(blocks.get(i));
      } else if (hiddenTables > 0) {
        rows.addAll(wrap("", "and " + TerminalText.count(hiddenTables, "more table"), margin));
        hiddenTables = 0;
      }
    }
    return rows.subList(0, Math.min(rows.size(), height));
  }

  private List<String> rowsOf(StatusLine line) {
    if (line instanceof StatusLine.Table table) {
      return rowsOf(name(table.name()) + "  ", table.progress());
    }
    StatusLine.Text text = (StatusLine.Text) line;
    return wrap(text.label(), text.text(), margin);
  }

  private List<String> rowsOf(String name, TableProgress table) {
    if (!table.isCopying()) {
      return wrap("", name + TerminalText.oneLine(table.summary()), margin + 2);
    }
    List<String> parts = new ArrayList<>();
    parts.add(TerminalText.count(table.copiedRows(), "row"));
    parts.addAll(table.outlook());
    String figures = TerminalText.oneLine(String.join(", ", parts));
    String bar = name + bar(table);
    List<String> rows = new ArrayList<>();
    if (margin + columns(bar) + 2 + columns(figures) <= width) {
      rows.addAll(wrap("", bar + "  " + figures, margin));
    } else {
      rows.addAll(wrap("", bar, margin));
      rows.addAll(wrap("", "  " + figures, margin + 2));
    }
    table
        .delay()
        .ifPresent(delay -> rows.addAll(wrap("", "  " + TerminalText.oneLine(delay), margin + 2)));
    return rows;
  }

  private String bar(TableProgress table) {
    Double percent = table.percent();
    int filled = percent == null ? 0 : (int) (percent * barWidth / 100);
    String number = percent == null ? "?" : Integer.toString(percent.intValue());
    return "[%s%s] %3s%%".formatted("#".repeat(filled), "-".repeat(barWidth - filled), number);
  }

  /** A long name keeps its end, where partitions and the tables of a schema differ. */
  private String name(String name) {
    String shown = name;
    for (int from = 0; columns(shown) > nameWidth; shown = CUT + name.substring(from)) {
      from = name.offsetByCodePoints(from, 1);
    }
    return shown + " ".repeat(nameWidth - columns(shown));
  }

  /** Breaks at spaces where it can, and indents the rows after the first. */
  private List<String> wrap(String label, String text, int indent) {
    int gap = Math.max(margin - label.length(), label.isEmpty() ? 0 : 1);
    String rest = (label + " ".repeat(gap) + text).stripTrailing();
    // Each round must take more than it puts back.
    String continuation = " ".repeat(width > 2 * indent + 4 ? indent : 0);
    List<String> rows = new ArrayList<>();
    while (columns(rest) > width) {
      int end = fitting(rest);
      int space = rest.lastIndexOf(' ', end);
      end = space > end / 2 ? space : end;
      rows.add(rest.substring(0, end).stripTrailing());
      rest = continuation + rest.substring(end).stripLeading();
    }
    rows.add(rest);
    return rows;
  }

  /** Where the part of a text ends that fits in a row: after one character at least. */
  private int fitting(String text) {
    int end = text.offsetByCodePoints(0, 1);
    for (int used = columns(text.codePointAt(0));
        end < text.length() && used + columns(text.codePointAt(end)) <= width;
        end = text.offsetByCodePoints(end, 1)) {
      used += columns(text.codePointAt(end));
    }
    return end;
  }

  private static int columns(String text) {
    return text.codePoints().map(BarLayout::columns).sum();
  }

  /** Never too few: East Asian scripts and emoji take two, and some of their neighbours do not. */
  private static int columns(int character) {
    return character >= 0x2300 || (character >= 0x1100 && character < 0x1160) ? 2 : 1;
  }
}
