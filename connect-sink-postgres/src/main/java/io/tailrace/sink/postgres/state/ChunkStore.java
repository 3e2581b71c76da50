package io.tailrace.sink.postgres.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Layout;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A log's rows in {@code tailrace.snapshot_chunks}, for the log's session. {@link ChunkClaims} is
 * the loaders' side. After a rollback, make a new one.
 */
public final class ChunkStore {
  private static final String INSERT =
      """
      INSERT INTO tailrace.snapshot_chunks (log, run, table_id, snapshot, rows, partition, first_offset, last_offset, staging)
      SELECT ?, * FROM unnest(?::text[], ?::text[], ?::text[], ?::bigint[], ?::int[], ?::bigint[], ?::bigint[], ?::text[])
      """;

  /**
   * One chunk of each table that has any: a lost one, or else a parked one. Those sort before and
   * after the named ones, so they lie at the ends of the index. Asked for a state, the planner
   * would expect it in the first row that it meets, and scan all chunks at each look.
   */
  private static final String OUTSTANDING =
      """
      SELECT DISTINCT ON (asked) asked, state, run, cause FROM unnest(?::text[]) asked, LATERAL (
        (SELECT state, run, cause FROM tailrace.snapshot_chunks
          WHERE log = ? AND table_id = asked ORDER BY state LIMIT 1)
        UNION ALL
        (SELECT state, run, cause FROM tailrace.snapshot_chunks
          WHERE log = ? AND table_id = asked ORDER BY state DESC LIMIT 1)) ends
      ORDER BY asked, state = 'named', state
      """;

  private static final String TAKE_PART =
      """
      DELETE FROM tailrace.parked_rows WHERE (log, run, part) = (
        SELECT log, run, part FROM tailrace.parked_rows WHERE log = ? AND run = ? ORDER BY part LIMIT 1)
      RETURNING layout, lines
      """;

  private static final String DISCARD =
      """
      WITH gone AS (DELETE FROM tailrace.snapshot_chunks WHERE log = ? AND table_id = ? RETURNING log, run)
      DELETE FROM tailrace.parked_rows WHERE (log, run) IN (TABLE gone)
      """;

  private final Connection connection;
  private final String log;
  private final List<NamedChunk> unsaved = new ArrayList<>();

  /** The tables that had stored chunks at the last look, or have got some since. */
  private final Set<String> stored;

  /**
   * A chunk that is left to the log's session.
   *
   * @param loss why its rows cannot be had; null if they are parked
   */
  public record Leftover(String table, String run, @Nullable String loss) {}

  public ChunkStore(Connection connection, String log) throws SQLException {
    this.connection = connection;
    this.log = log;
    String tables = "SELECT DISTINCT table_id FROM tailrace.snapshot_chunks WHERE log = ?";
    this.stored = new HashSet<>(Queries.texts(connection, tables, log));
  }

  public void add(NamedChunk chunk) {
    unsaved.add(chunk);
  }

  /** Asks nothing of the target, so it stays true until a {@link #refresh}. */
  public boolean has(String table) {
    return stored.contains(table) || hasUnsaved(table);
  }

  /** Whether it has chunks that no loader can know of before the next commit. */
  public boolean hasUnsaved(String table) {
    return unsaved.stream().anyMatch(chunk -> chunk.table().equals(table));
  }

  /** The tables for which {@link #has} holds. */
  public Set<String> tables() {
    Set<String> tables = new HashSet<>(stored);
    unsaved.forEach(chunk -> tables.add(chunk.table()));
    return tables;
  }

  public boolean hasStored() {
    return !stored.isEmpty();
  }

  /** Looks at what the loaders have done. Returns one leftover for each table that has any. */
  public List<Leftover> refresh() throws SQLException {
    record Found(String table, String state, String run, @Nullable String cause) {}
    List<Found> found =
        Queries.list(
            connection,
            OUTSTANDING,
            row ->
                new Found(row.getString(1), row.getString(2), row.getString(3), row.getString(4)),
            stored,
            log,
            log);
    stored.clear();
    found.forEach(chunk -> stored.add(chunk.table()));
    return found.stream()
        .filter(chunk -> !chunk.state().equals("named"))
        .map(chunk -> new Leftover(chunk.table(), chunk.run(), chunk.cause()))
        .toList();
  }

  /** Removes the next rows of a parked chunk, or the chunk itself once it has none. */
  public Optional<Entry.SnapshotRows> takeParked(String run) throws SQLException {
    List<Entry.SnapshotRows> part =
        Queries.list(
            connection,
            TAKE_PART,
            row ->
                new Entry.SnapshotRows(
                    Json.read(new String(row.getBytes(1), UTF_8), Layout.class),
                    new String(row.getBytes(2), UTF_8)),
            log,
            run);
    if (part.isEmpty()) {
      Queries.execute(
          connection, "DELETE FROM tailrace.snapshot_chunks WHERE log = ? AND run = ?", log, run);
    }
    return part.stream().findFirst();
  }

  /** Until this transaction ends, a loader that meets a lock parks its chunk: it may be ours. */
  public void announceWait() throws SQLException {
    Queries.execute(connection, "SELECT pg_advisory_xact_lock(?)", NamedChunk.waitLock(log));
  }

  /** Ends the sessions that are loading the table, as a frozen one would keep it for ever. */
  public void discard(String table) throws SQLException {
    unsaved.removeIf(chunk -> chunk.table().equals(table));
    if (stored.remove(table)) {
      WriterFence.endHolders(connection, NamedChunk.tableLock(log, table));
      Queries.execute(connection, DISCARD, log, table);
    }
  }

  public void save() throws SQLException {
    if (unsaved.isEmpty()) {
      return;
    }
    Queries.execute(
        connection,
        INSERT,
        log,
        unsaved.stream().map(chunk -> chunk.location().run()).toList(),
        unsaved.stream().map(NamedChunk::table).toList(),
        unsaved.stream().map(NamedChunk::snapshot).toList(),
        unsaved.stream().mapToLong(NamedChunk::rows).toArray(),
        unsaved.stream().mapToInt(chunk -> chunk.location().partition()).toArray(),
        unsaved.stream().mapToLong(chunk -> chunk.location().first()).toArray(),
        unsaved.stream().mapToLong(chunk -> chunk.location().last()).toArray(),
        unsaved.stream()
            .map(chunk -> chunk.staging() == null ? null : Json.write(chunk.staging()))
            .toArray(String[]::new));
    unsaved.forEach(chunk -> stored.add(chunk.table()));
    unsaved.clear();
  }
}
