package io.tailrace.core.source.rows;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.api.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes every row of one read, and holds them in memory until the run sends them. */
public final class ChunkBuffer implements Rows {
  /** The text of one entry: small enough that whole entries fill a frame with little left over. */
  private static final int ENTRY_LENGTH = 40_000;

  private final List<Entry.SnapshotRows> entries = new ArrayList<>();
  private final StringBuilder entry = new StringBuilder();
  private @Nullable Layout layout;
  private long rows;

  @Override
  public void addLines(Layout layout, String lines) {
    RowLimit.check(layout, lines);
    this.layout = layout;
    for (int end = lines.indexOf('\n'); end >= 0; end = lines.indexOf('\n', end + 1)) {
      rows++;
    }
    boolean large = lines.length() > ENTRY_LENGTH / 2;
    if (large || entry.length() + lines.length() > ENTRY_LENGTH) {
      endEntry();
    }
    if (large) {
      entries.add(new Entry.SnapshotRows(layout, lines));
    } else {
      entry.append(lines);
    }
  }

  /** Spares a small row the copy that appending its line end would cost. */
  @Override
  public void add(Layout layout, Row row) {
    String text = row.text();
    if (text.length() >= ENTRY_LENGTH / 2 || entry.length() + text.length() >= ENTRY_LENGTH) {
      addLines(layout, text + '\n');
    } else {
      this.layout = layout;
      rows++;
      entry.append(text).append('\n');
    }
  }

  @Override
  public void clear() {
    entries.clear();
    entry.setLength(0);
    rows = 0;
  }

  public long count() {
    return rows;
  }

  /** Null if it has never had a row. */
  public @Nullable Layout layout() {
    return layout;
  }

  public List<Entry.SnapshotRows> entries() {
    endEntry();
    return entries;
  }

  public Stream<Row> rows() {
    return entries().stream()
        .flatMap(it -> it.text().lines().map(line -> new Row(line, it.layout().fields().size())));
  }

  private void endEntry() {
    if (!entry.isEmpty()) {
      entries.add(new Entry.SnapshotRows(requireNonNull(layout), entry.toString()));
      entry.setLength(0);
    }
  }
}
