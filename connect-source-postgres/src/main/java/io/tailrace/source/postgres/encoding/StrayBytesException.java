package io.tailrace.source.postgres.encoding;

import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import java.util.List;
import java.util.stream.Collectors;

/** Lines of COPY text have {@link StrayBytes}. */
public final class StrayBytesException extends RuntimeException {
  private final String lines;

  StrayBytesException(String lines) {
    super("A row has " + StrayBytes.WORDS);
    this.lines = lines;
  }

  /** Names the first such row of a table. It shows no value but the key's. */
  public BrokenTableException in(Layout table) {
    int at = StrayBytes.indexIn(lines);
    int start = lines.lastIndexOf('\n', at) + 1;
    int end = lines.indexOf('\n', at);
    List<String> names = table.names();
    String[] fields =
        new Row(lines.substring(start, end < 0 ? lines.length() : end), names.size()).fields();
    int column = 0;
    while (!StrayBytes.areIn(fields[column])) {
      column++;
    }
    String key =
        table.key().stream()
            .map(name -> fields[names.indexOf(name)])
            .map(StrayBytes::shorten)
            .collect(Collectors.joining(", "));
    return new BrokenTableException(
        StrayBytes.show(
            ("The column %s of %s has %s, first %s, in %s. Correct or delete the row, and run"
                    + " `tailrace resync` for the table.")
                .formatted(
                    names.get(column),
                    table.label(),
                    StrayBytes.WORDS,
                    lines.charAt(at),
                    table.key().isEmpty()
                        ? "a row without a key"
                        : "the row with the key (%s)=(%s)"
                            .formatted(String.join(", ", table.key()), key))));
  }
}
