package io.tailrace.sink.postgres.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.EntryWriter;
import io.tailrace.core.model.RowLimit;
import io.tailrace.postgres.Queries;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A log's rows in {@code tailrace.queued_changes}: for each table, the changes that its snapshot
 * cannot take yet, in order. They are added and removed in the log's transactions. After a
 * rollback, make a new one.
 */
public final class ChangeQueue {
  /** About how much text is held in memory. */
  private static final int BATCH_SIZE = 1 << 20;

  /** A change is copied in memory more often on its way through here than into its table. */
  private static final long LARGEST_CHANGE = RowLimit.BYTES / 8;

  private static final String OLDEST =
      """
      SELECT id, entries FROM (
        SELECT id, entries, sum(length(entries)) OVER (ORDER BY id) - length(entries) AS ahead
        FROM tailrace.queued_changes WHERE log = ? AND table_id = ? AND id > ? ORDER BY id LIMIT 1000) oldest
      WHERE ahead < ? ORDER BY id""";

  private static final String DELETE =
      "DELETE FROM tailrace.queued_changes WHERE log = ? AND table_id = ? AND id > ? AND id <= ?";

  private final Connection connection;
  private final String log;

  /** For each table that may have changes here, the last id taken: dead rows precede it. */
  private final Map<String, Long> taken = new HashMap<>();

  private final Map<String, List<Entry>> buffered = new HashMap<>();
  private long bufferedSize;

  public ChangeQueue(Connection connection, String log) throws SQLException {
    this.connection = connection;
    this.log = log;
    String query = "SELECT DISTINCT table_id FROM tailrace.queued_changes WHERE log = ?";
    Queries.texts(connection, query, log).forEach(table -> taken.put(table, 0L));
  }

  /** True from a table's first change until {@link #take} has found no more. */
  public boolean has(String table) {
    return taken.containsKey(table);
  }

  /** Returns false for a change that is too large. */
  public boolean offer(Entry.BackfillWrite write) throws SQLException {
    long size = RowWriter.sizeOf(write.change());
    if (size > LARGEST_CHANGE) {
      return false;
    }
    String table = write.change().layout().table();
    taken.putIfAbsent(table, 0L);
    buffered.computeIfAbsent(table, first -> new ArrayList<>()).add(write);
    bufferedSize += size;
    if (bufferedSize > BATCH_SIZE) {
      flush();
    }
    return true;
  }

  /** Removes and returns a batch of the table's oldest changes; empty if there are none. */
  public List<Entry.BackfillWrite> take(String table) throws SQLException {
    flush();
    record Stored(long id, String entries) {}
    long after = taken.getOrDefault(table, 0L);
    List<Stored> batch =
        Queries.list(
            connection,
            OLDEST,
            row -> new Stored(row.getLong(1), new String(row.getBytes(2), UTF_8)),
            log,
            table,
            after,
            BATCH_SIZE);
    List<Entry.BackfillWrite> writes = new ArrayList<>();
    EntryReader reader = new EntryReader();
    for (Stored stored : batch) {
      taken.put(table, stored.id());
      reader.add(stored.entries());
      for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
        writes.add((Entry.BackfillWrite) entry);
      }
    }
    if (batch.isEmpty()) {
      taken.remove(table);
    } else {
      Queries.execute(connection, DELETE, log, table, after, taken.get(table));
    }
    return writes;
  }

  public void clear(String table) throws SQLException {
    buffered.remove(table);
    if (taken.remove(table) != null) {
      Queries.execute(connection, DELETE, log, table, 0, Long.MAX_VALUE);
    }
  }

  /** Must precede a commit. */
  public void flush() throws SQLException {
    for (Map.Entry<String, List<Entry>> table : buffered.entrySet()) {
      StringBuilder text = new StringBuilder();
      table.getValue().forEach(new EntryWriter(text::append)::write);
      Queries.execute(
          connection,
          "INSERT INTO tailrace.queued_changes (log, table_id, entries) VALUES (?, ?, ?)",
          log,
          table.getKey(),
          text.toString().getBytes(UTF_8));
    }
    buffered.clear();
    bufferedSize = 0;
  }
}
