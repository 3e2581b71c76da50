package io.tailrace.sink.postgres.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.log.ChunkLocation;
import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Json;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.table.TargetTable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The loaders' side of {@code tailrace.snapshot_chunks}. A chunk is loaded once, since only one
 * transaction can take its row. So a loader needs no fence, and may belong to any task.
 */
public record ChunkClaims(Connection connection) {
  private static final String FIRST =
      """
      SELECT log, table_id, rows, run, partition, first_offset, last_offset, staging, snapshot,
        (SELECT count(*) FROM tailrace.snapshot_chunks
          WHERE (log, partition, state) = (topic, number, 'parked')) >= 2
      FROM unnest(?::text[], ?::int[]) asked (topic, number), LATERAL (
        SELECT * FROM tailrace.snapshot_chunks
        WHERE (log, partition, state) = (topic, number, 'named') ORDER BY id LIMIT 1) first
      ORDER BY id
      """;

  private static final String TOPICS =
      """
      SELECT topic, is_log FROM unnest(?::text[]) topic,
        LATERAL (SELECT EXISTS (SELECT FROM tailrace.progress WHERE log = topic AND progress -> 'runs' <> '[]')) l (is_log)
      WHERE is_log OR topic IN (SELECT e.topic FROM tailrace.event_offsets e)
      """;

  /** The locks are taken first, and the row is found as it is once they are granted. */
  private static final String CLAIM =
      """
      WITH locks AS MATERIALIZED (SELECT pg_advisory_xact_lock(?), pg_advisory_xact_lock_shared(?))
      %s WHERE log = ? AND run = ? AND state = 'named' AND EXISTS (SELECT FROM locks)
      """;

  /** It commits in the same round trip, so that a worker which freezes holds no lock. */
  private static final String AMEND =
      """
      UPDATE tailrace.snapshot_chunks SET %s WHERE (log, run) = (
        SELECT log, run FROM tailrace.snapshot_chunks
        WHERE log = ? AND run = ? AND state = 'named' FOR UPDATE SKIP LOCKED);
      COMMIT
      """;

  private static final String BLOCKERS =
      """
      SELECT pid FROM pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()
      WHERE relation = to_regclass(?) AND granted AND pid IS NOT NULL
        AND mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
      """;

  /**
   * The first chunk of a partition.
   *
   * @param crowded enough chunks before it are parked, which takes room on the target
   */
  public record Next(NamedChunk chunk, boolean crowded) {}

  /** Shows operators that these partitions have a task, for as long as the session lasts. */
  public void announce(List<TopicPartition> partitions) throws SQLException {
    Queries.execute(
        connection,
        "SELECT pg_advisory_unlock_all(); SELECT pg_advisory_lock_shared(tailrace.partition_lock(log, number))"
            + " FROM unnest(?::text[], ?::int[]) asked (log, number)",
        topics(partitions),
        numbers(partitions));
  }

  /** The next chunk of each of these partitions, oldest first. */
  public List<Next> next(List<TopicPartition> partitions) throws SQLException {
    return Queries.list(
        connection,
        FIRST,
        row -> new Next(read(row), row.getBoolean(10)),
        topics(partitions),
        numbers(partitions));
  }

  /** For each of these partitions' topics that the target knows, whether it is a log. */
  public Map<String, Boolean> areLogs(List<TopicPartition> partitions) throws SQLException {
    Map<String, Boolean> known = new HashMap<>();
    Queries.list(
            connection,
            TOPICS,
            row -> Map.entry(row.getString(1), row.getBoolean(2)),
            topics(partitions))
        .forEach(topic -> known.put(topic.getKey(), topic.getValue()));
    return known;
  }

  /** Begins the transaction that loads or parks a chunk. False if that is no longer wanted. */
  public boolean claim(NamedChunk chunk) throws SQLException {
    String statement =
        chunk.staging() == null
            ? "UPDATE tailrace.snapshot_chunks SET state = 'parked', cause = NULL"
            : "DELETE FROM tailrace.snapshot_chunks";
    return Queries.execute(
            connection,
            CLAIM.formatted(statement),
            loadLock(chunk),
            NamedChunk.tableLock(chunk.log(), chunk.table()),
            chunk.log(),
            chunk.location().run())
        == 1;
  }

  public void park(NamedChunk chunk, int part, Entry.SnapshotRows rows) throws SQLException {
    Queries.execute(
        connection,
        "INSERT INTO tailrace.parked_rows VALUES (?, ?, ?, ?, ?)",
        chunk.log(),
        chunk.location().run(),
        part,
        Json.write(rows.layout()).getBytes(UTF_8),
        rows.text().getBytes(UTF_8));
  }

  /** Has the next try park the chunk, and commits. */
  public void leaveToLog(NamedChunk chunk) throws SQLException {
    Queries.execute(
        connection, AMEND.formatted("staging = NULL"), chunk.log(), chunk.location().run());
  }

  /** Has the log's session break the chunk's table, and commits. */
  public void markLost(NamedChunk chunk, String cause) throws SQLException {
    amend("state = 'lost', cause = ?", cause, chunk);
  }

  /** Tells operators what the chunk waits for, and commits. */
  public void noteWait(NamedChunk chunk, String cause) throws SQLException {
    amend("cause = ?", cause, chunk);
  }

  /** After a lock has held a chunk up for a while: gets it out of the way, or else names it. */
  public void meetLock(NamedChunk chunk) throws SQLException {
    TargetTable staging = chunk.staging();
    if (!Queries.holds(connection, "SELECT pg_try_advisory_xact_lock(?)", loadLock(chunk))) {
      // The task that had the partition before, or a session of this one whose link is dead.
      WriterFence.endHolders(connection, loadLock(chunk));
    } else if (staging == null || isAwaited(chunk)) {
      leaveToLog(chunk);
    } else {
      List<String> blockers =
          Queries.texts(connection, BLOCKERS, Quote.name(staging.schema(), staging.name()));
      noteWait(
          chunk,
          blockers.isEmpty()
              ? "a lock on the target"
              : "a lock that process " + blockers.get(0) + " holds on the target");
    }
    connection.commit();
  }

  /** Whether the log's session waits for chunks, and commits nothing until it has them. */
  public boolean isAwaited(NamedChunk chunk) throws SQLException {
    return !Queries.holds(
        connection, "SELECT pg_try_advisory_xact_lock_shared(?)", NamedChunk.waitLock(chunk.log()));
  }

  private void amend(String assignments, String cause, NamedChunk chunk) throws SQLException {
    Queries.execute(
        connection,
        AMEND.formatted(assignments),
        DeadLetters.storable(cause),
        chunk.log(),
        chunk.location().run());
  }

  private static long loadLock(NamedChunk chunk) {
    return WriterFence.lockFor("loads " + chunk.log() + ' ' + chunk.location().partition());
  }

  private static NamedChunk read(ResultSet row) throws SQLException {
    String staging = row.getString(8);
    return new NamedChunk(
        row.getString(1),
        row.getString(2),
        row.getString(9),
        row.getLong(3),
        new ChunkLocation(row.getString(4), row.getInt(5), row.getLong(6), row.getLong(7)),
        staging == null ? null : Json.read(staging, TargetTable.class));
  }

  private static List<String> topics(List<TopicPartition> partitions) {
    return partitions.stream().map(TopicPartition::topic).toList();
  }

  private static int[] numbers(List<TopicPartition> partitions) {
    return partitions.stream().mapToInt(TopicPartition::partition).toArray();
  }
}
