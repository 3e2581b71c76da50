package io.tailrace.core.source.rows;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Row;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.source.api.Snapshot;
import io.tailrace.core.spool.Spool;
import io.tailrace.core.spool.SpoolBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes every row of one chunk on a snapshot thread, and holds them until the run sends them. */
public final class ChunkBuffer implements Snapshot.Rows, AutoCloseable {
  /** The text of one entry: small enough that whole entries fill a frame with little left over. */
  private static final int ENTRY_LENGTH = 40_000;

  private final SpoolBuffer entries;
  private final StringBuilder entry = new StringBuilder();
  private final List<Snapshot.Chunk> following = new ArrayList<>();
  private @Nullable Layout layout;
  private long rows;

  private ChunkBuffer(Spool spool) {
    entries = spool.newBuffer();
  }

  /** Reads the first of the chunks, if there is one. The others become its {@link #following}. */
  public static ChunkBuffer read(List<Snapshot.Chunk> chunks, Spool spool) throws SQLException {
    ChunkBuffer buffer = new ChunkBuffer(spool);
    if (chunks.isEmpty()) {
      return buffer;
    }
    try {
      Optional.ofNullable(chunks.get(0).read(buffer)).ifPresent(buffer.following::add);
      buffer.endEntry();
    } catch (SQLException | RuntimeException | OutOfMemoryError e) {
      buffer.close();
      throw e;
    }
    buffer.following.addAll(chunks.subList(1, chunks.size()));
    return buffer;
  }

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
      entries.add(lines);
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

  /** The table's chunks that are still to be read. */
  public List<Snapshot.Chunk> following() {
    return following;
  }

  public long rows() {
    return rows;
  }

  public void drain(Consumer<Entry> out) {
    entries.drain(text -> out.accept(new Entry.SnapshotRows(requireNonNull(layout), text)));
  }

  private void endEntry() {
    if (!entry.isEmpty()) {
      entries.add(entry.toString());
      entry.setLength(0);
    }
  }

  @Override
  public void close() {
    entries.close();
  }
}
