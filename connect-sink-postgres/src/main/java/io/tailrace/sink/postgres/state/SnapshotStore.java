package io.tailrace.sink.postgres.state;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Json;
import io.tailrace.core.model.Position;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.Quote;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A log's rows in {@code tailrace.snapshots}, and in the tables that go with them. A snapshot that
 * begins and ends in one transaction costs no statement. After a rollback, make a new one.
 */
public final class SnapshotStore {
  private static final String SELECT =
      "SELECT id, position, resumable, resumed, ended, exact, step, pid FROM tailrace.snapshots WHERE log = ?";

  private static final String LEFT_BY_JOBS =
      """
      SELECT id, (SELECT filled::oid FROM tailrace.snapshots s WHERE (s.log, s.id) = (?, t.id)),
        EXISTS (SELECT FROM tailrace.snapshot_duplicates d WHERE (d.log, d.id) = (?, t.id))
      FROM unnest(?::text[]) t (id)""";

  private static final String UPSERT =
      """
      INSERT INTO tailrace.snapshots (log, id, position, resumable, resumed, ended, exact, step, pid)
      SELECT ?, id, position, resumable, resumed, ended, exact, step, pid
      FROM json_populate_recordset(NULL::tailrace.snapshots, ?::json)
      ON CONFLICT (log, id) DO UPDATE
      SET resumed = excluded.resumed, ended = excluded.ended, exact = excluded.exact,
        step = excluded.step, pid = excluded.pid""";

  private static final String DELETE =
      """
      WITH duplicates AS (DELETE FROM tailrace.snapshot_duplicates WHERE log = ? AND id = ?)
      DELETE FROM tailrace.snapshots WHERE log = ? AND id = ?""";

  private static final String WAITS =
      """
      DELETE FROM tailrace.snapshot_waits WHERE log = ?;
      INSERT INTO tailrace.snapshot_waits (log, cause, id, name)
      SELECT ?, ?, * FROM unnest(?::text[], ?::text[])""";

  private final Connection connection;
  private final String log;
  private final Map<String, Stored> snapshots = new HashMap<>();
  private Set<String> changed = new HashSet<>();

  /** One snapshot. The script that makes its table says what the fields mean. */
  public final class Stored {
    private final String id;
    private final @Nullable Position position;
    private final boolean resumable;
    private boolean resumed;
    private boolean ended;
    private boolean exact;
    private @Nullable String filled;
    private boolean duplicates;
    private String step = SnapshotStep.LOADING.label;
    private @Nullable Integer pid;
    private boolean saved;

    private Stored(String id, @Nullable Position position, boolean resumable) {
      this.id = id;
      this.position = position;
      this.resumable = resumable;
    }

    /** Whether the snapshot's rows do not hold the changes of this transaction anyway. */
    public boolean needs(Entry.Begin transaction) {
      return position == null || transaction.position().isAfter(position);
    }

    /** Whether the staging table may hold a key more than once. */
    public boolean mayRepeatKeys() {
      return resumable && !exact;
    }

    /** Whether it may hold a row more than once that has not changed at all. */
    public boolean mayRepeatRows() {
      return resumed && !exact;
    }

    public boolean isExact() {
      return exact;
    }

    /** The oid of the table that has been given the staged rows. */
    public @Nullable String filled() {
      return filled;
    }

    public boolean hasDuplicates() {
      return duplicates;
    }

    public void setResumed() {
      resumed = true;
      changed.add(id);
    }

    public void setEnded() {
      ended = true;
      changed.add(id);
    }

    public void setExact() {
      exact = true;
      changed.add(id);
    }

    /** Returns whether that is news. */
    public boolean show(SnapshotStep next, @Nullable Integer session) {
      if (step.equals(next.label) && Objects.equals(pid, session)) {
        return false;
      }
      step = next.label;
      pid = session;
      changed.add(id);
      return true;
    }
  }

  private record Columns(
      String id,
      @Nullable Position position,
      boolean resumable,
      boolean resumed,
      boolean ended,
      boolean exact,
      String step,
      @Nullable Integer pid) {}

  public SnapshotStore(Connection connection, String log) throws SQLException {
    this.connection = connection;
    this.log = log;
    refresh(Queries.list(connection, SELECT, this::read, log));
  }

  private String read(ResultSet row) throws SQLException {
    String position = row.getString(2);
    Stored snapshot =
        new Stored(
            row.getString(1),
            position == null ? null : Position.parse(position),
            row.getBoolean(3));
    snapshot.resumed = row.getBoolean(4);
    snapshot.ended = row.getBoolean(5);
    snapshot.exact = row.getBoolean(6);
    snapshot.step = row.getString(7);
    snapshot.pid = row.getObject(8, Integer.class);
    snapshot.saved = true;
    snapshots.put(snapshot.id, snapshot);
    return snapshot.id;
  }

  public void begin(Entry.SnapshotBegin begin) throws SQLException {
    String table = begin.table().id();
    remove(table);
    snapshots.put(table, new Stored(table, begin.position(), begin.id() != null));
    changed.add(table);
  }

  /** For a table that has begun. One that the first release began is exact, and needs all. */
  public Stored of(String table) {
    return snapshots.computeIfAbsent(table, absent -> new Stored(table, null, false));
  }

  public boolean hasEnded(String table) {
    Stored snapshot = snapshots.get(table);
    return snapshot != null && snapshot.ended;
  }

  public boolean isFilled(String table) {
    Stored snapshot = snapshots.get(table);
    return snapshot != null && snapshot.filled != null;
  }

  /** The statement by which a job records that it has filled a table, in the same transaction. */
  public String filling(String table, String oid) {
    return "UPDATE tailrace.snapshots SET filled = %s::oid WHERE log = %s AND id = %s"
        .formatted(Quote.literal(oid), Quote.literal(log), Quote.literal(table));
  }

  /** Reads what jobs may have written. None of them may still be able to commit. */
  public void refresh(List<String> tables) throws SQLException {
    if (!tables.isEmpty()) {
      Queries.list(connection, LEFT_BY_JOBS, this::readJobs, log, log, tables);
    }
  }

  private Stored readJobs(ResultSet row) throws SQLException {
    Stored snapshot = of(row.getString(1));
    snapshot.filled = row.getString(2);
    snapshot.duplicates = row.getBoolean(3);
    return snapshot;
  }

  public void remove(String table) throws SQLException {
    Stored snapshot = snapshots.remove(table);
    changed.remove(table);
    if (snapshot != null && (snapshot.saved || snapshot.duplicates)) {
      Queries.execute(connection, DELETE, log, table, log, table);
    }
  }

  /** Replaces what the source is waiting for. */
  public void setWaits(Entry.SnapshotWait wait) throws SQLException {
    List<String> ids = List.copyOf(wait.tables().keySet());
    List<String> names = ids.stream().map(wait.tables()::get).toList();
    Queries.execute(connection, WAITS, log, log, DeadLetters.storable(wait.cause()), ids, names);
  }

  /** Must precede a commit. */
  public void save() throws SQLException {
    if (changed.isEmpty()) {
      return;
    }
    List<Columns> rows = new ArrayList<>();
    for (String table : changed) {
      Stored it = of(table);
      it.saved = true;
      rows.add(
          new Columns(
              table, it.position, it.resumable, it.resumed, it.ended, it.exact, it.step, it.pid));
    }
    Queries.execute(connection, UPSERT, log, Json.write(rows));
    changed = new HashSet<>();
  }
}
