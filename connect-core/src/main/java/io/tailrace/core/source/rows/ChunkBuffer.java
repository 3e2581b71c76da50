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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The rows that a copy thread read of one part. They wait here until the run can send them. */
public final class ChunkBuffer implements Snapshot.Rows, AutoCloseable {
  /** Small enough that a frame is filled by whole entries, with little room left over. */
  private static final int CHUNK = 40_000;

  private final SpoolBuffer chunks;
  private final StringBuilder chunk = new StringBuilder();
  private final List<Snapshot.Chunk> following = new ArrayList<>();
  private @Nullable Layout layout;
  private long rows;

  private ChunkBuffer(Spool spool) {
    chunks = spool.newBuffer();
  }

  /** Reads the first of the parts, if there is one. The others follow it. */
  public static ChunkBuffer read(List<Snapshot.Chunk> parts, Spool spool) throws SQLException {
    ChunkBuffer piece = new ChunkBuffer(spool);
    if (parts.isEmpty()) {
      return piece;
    }
    try {
      Snapshot.Chunk next = parts.get(0).read(piece);
      piece.endChunk();
      if (next != null) {
        piece.following.add(next);
      }
    } catch (SQLException | RuntimeException e) {
      piece.close();
      throw e;
    }
    piece.following.addAll(parts.subList(1, parts.size()));
    return piece;
  }

  @Override
  public void addLines(Layout layout, String lines) {
    RowLimit.check(layout, lines);
    this.layout = layout;
    for (int end = lines.indexOf('\n'); end >= 0; end = lines.indexOf('\n', end + 1)) {
      rows++;
    }
    if (chunk.length() + lines.length() > CHUNK) {
      endChunk();
    }
    if (lines.length() > CHUNK / 2) {
      endChunk();
      chunks.add(lines);
    } else {
      chunk.append(lines);
    }
  }

  @Override
  public void add(Layout layout, Row row) {
    String text = row.text();
    if (text.length() >= CHUNK / 2 || chunk.length() + text.length() >= CHUNK) {
      addLines(layout, text + '\n');
    } else {
      this.layout = layout;
      rows++;
      chunk.append(text).append('\n');
    }
  }

  public List<Snapshot.Chunk> following() {
    return following;
  }

  public long rows() {
    return rows;
  }

  public void drain(Consumer<Entry> out) {
    chunks.drain(text -> out.accept(new Entry.SnapshotRows(requireNonNull(layout), text)));
  }

  private void endChunk() {
    if (!chunk.isEmpty()) {
      chunks.add(chunk.toString());
      chunk.setLength(0);
    }
  }

  @Override
  public void close() {
    chunks.close();
  }
}
