package io.tailrace.core.source.keyset;

import io.tailrace.core.model.Json;
import io.tailrace.core.source.api.Chunk;
import io.tailrace.core.source.api.Rows;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The rows that follow a key. Each chunk is read at a time of its own, which suits a source whose
 * changes are upserts and deletes: those bring every row up to date that changes meanwhile.
 */
public final class KeysetChunk implements Chunk {
  private static final int FIRST_LIMIT = 1000;

  /** The offset is one Kafka record, with a cursor for each table that is under way. */
  private static final int LONGEST_CURSOR = 4096;

  /** An estimate can be too low, and only the table's end proves that all is read. */
  private static final double HIGHEST_FRACTION = 0.99;

  /**
   * A cursor's content; a stored format.
   *
   * @param after the last key that was read; empty at the table's beginning
   * @param rows how many were read up to it
   */
  private record Start(List<String> after, int limit, long rows) {}

  private final PageReader reader;
  private final Start start;
  private final String cursor;

  /** Null until the database has been asked. */
  private final @Nullable Estimate estimate;

  private record Estimate(OptionalLong rows) {
    @Nullable Double fractionAt(long read) {
      long all = rows.orElse(0);
      return all <= 0 ? null : Double.valueOf(Math.min(HIGHEST_FRACTION, (double) read / all));
    }
  }

  private KeysetChunk(PageReader reader, Start start, String cursor, @Nullable Estimate estimate) {
    this.reader = reader;
    this.start = start;
    this.cursor = cursor;
    this.estimate = estimate;
  }

  /** The chunk at a {@link #cursor}, or at the table's beginning for null. */
  public static Chunk at(@Nullable String cursor, PageReader reader) {
    Start start =
        cursor == null ? new Start(List.of(), FIRST_LIMIT, 0) : Json.read(cursor, Start.class);
    return new KeysetChunk(reader, start, Json.write(start), null);
  }

  /** After a key that is too long to store it is an earlier chunk's, whose rows then come again. */
  @Override
  public String cursor() {
    return cursor;
  }

  @Override
  public Result read(Request request, Rows out) throws SQLException {
    Page page = new Page(out, start.limit(), request.size());
    List<String> last = reader.read(start.after(), request, page);
    if (last.isEmpty()) {
      return new Result(null, null, 1.0);
    }
    Estimate known = estimate == null ? new Estimate(reader.estimateRows()) : estimate;
    Start next = new Start(last, page.nextLimit(), start.rows() + page.rows());
    String text = Json.write(next);
    Chunk rest =
        new KeysetChunk(reader, next, text.length() > LONGEST_CURSOR ? cursor : text, known);
    return new Result(rest, null, known.fractionAt(next.rows()));
  }
}
