package io.tailrace.core.source.keyset;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Description;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Snapshot;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot that reads each table in chunks along its key, and holds nothing on the server between
 * two of them. Later chunks may hold newer rows than its position, so it suits a source whose
 * changes are upserts and deletes: the backfill then only repeats what they have.
 */
public final class KeysetSnapshot implements Snapshot {
  /**
   * One chunk of a table, as plain values: the rows that follow a key, in the key's order.
   *
   * @param after the values of the last key of the chunk before, as text; empty for the first chunk
   * @param limit the most rows to read
   * @param asOf the rows hold every change up to here; a database with a history reads as of it
   */
  public record KeyRange(List<String> after, int limit, Position asOf) {}

  /** The database's part, for one table. */
  public interface ChunkReader {
    Table table();

    /**
     * Reads one chunk, and fails as {@link Chunk#read} does.
     *
     * @return the range to read next; null at the table's end
     */
    @Nullable KeyRange read(KeyRange range, Rows out) throws SQLException;
  }

  private record KeyChunk(ChunkReader reader, KeyRange range) implements Chunk {
    @Override
    public @Nullable Chunk read(Rows out) throws SQLException {
      KeyRange next = reader.read(range, out);
      return next == null ? null : new KeyChunk(reader, next);
    }
  }

  private final KeyRange first;
  private final Map<String, ChunkReader> readers = new LinkedHashMap<>();

  public KeysetSnapshot(Position position, int firstLimit, List<? extends ChunkReader> tables) {
    first = new KeyRange(List.of(), firstLimit, position);
    tables.forEach(reader -> readers.put(reader.table().id(), reader));
  }

  @Override
  public Position position() {
    return first.asOf();
  }

  @Override
  public List<Description> descriptions() {
    return readers.values().stream().<Description>map(ChunkReader::table).toList();
  }

  @Override
  public List<Chunk> chunks(Table table) {
    return List.of(new KeyChunk(requireNonNull(readers.get(table.id())), first));
  }

  @Override
  public void close() {}
}
