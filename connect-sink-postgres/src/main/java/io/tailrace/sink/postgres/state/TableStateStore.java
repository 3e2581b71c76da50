package io.tailrace.sink.postgres.state;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Json;
import io.tailrace.core.model.Position;
import io.tailrace.core.sink.api.SnapshotState;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.postgres.Queries;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A log's rows in {@code tailrace.table_states}. After a rollback, load them again. */
public final class TableStateStore {
  private static final String SELECT =
      "SELECT id, name, phase, position, copied_rows, cause, snapshot, copied_fraction FROM tailrace.table_states WHERE log = ?";

  private static final String UPSERT =
      """
      INSERT INTO tailrace.table_states AS t (log, id, name, phase, position, copied_rows, cause, snapshot, copied_fraction)
      SELECT ?, * FROM unnest(?::text[], ?::text[], ?::text[], ?::text[], ?::bigint[], ?::text[], ?::text[]::jsonb[], ?::float8[])
      ON CONFLICT (log, id) DO UPDATE
      SET name = excluded.name, phase = excluded.phase, position = excluded.position,
        copied_rows = excluded.copied_rows, cause = excluded.cause, snapshot = excluded.snapshot,
        copied_fraction = excluded.copied_fraction,
        changed_at = CASE WHEN t.phase = excluded.phase THEN t.changed_at ELSE now() END
      """;

  private final Connection connection;
  private final String log;
  private final Map<String, TableState> states = new HashMap<>();
  private final Map<String, String> names = new HashMap<>();
  private final Map<String, Long> copiedRows = new HashMap<>();
  private final Map<String, @Nullable Double> copiedFractions = new HashMap<>();
  private final Map<Phase, Long> phaseCounts = new EnumMap<>(Phase.class);

  /** Replaced rather than cleared, which would take as long as it was ever large. */
  private Set<String> changed = new HashSet<>();

  private TableStateStore(Connection connection, String log) {
    this.connection = connection;
    this.log = log;
  }

  public static TableStateStore load(Connection connection, String log) throws SQLException {
    TableStateStore tables = new TableStateStore(connection, log);
    Queries.list(connection, SELECT, tables::read, log);
    return tables;
  }

  private String read(ResultSet row) throws SQLException {
    String id = row.getString(1);
    String position = row.getString(4);
    String snapshot = row.getString(7);
    Phase phase = Phase.valueOf(row.getString(3).toUpperCase(Locale.ROOT));
    put(
        id,
        new TableState(
            phase,
            position == null ? null : Position.parse(position),
            row.getString(6),
            snapshot == null ? null : Json.read(snapshot, SnapshotState.class)));
    names.put(id, row.getString(2));
    copiedRows.put(id, row.getLong(5));
    copiedFractions.put(id, row.getObject("copied_fraction", Double.class));
    return id;
  }

  public Map<String, TableState> states() {
    return Collections.unmodifiableMap(states);
  }

  /** How many tables are in each phase. */
  public Map<Phase, Long> phaseCounts() {
    return Map.copyOf(phaseCounts);
  }

  public boolean isLive(String id) {
    TableState state = states.get(id);
    return state != null && state.phase() == Phase.LIVE;
  }

  /** Whether nothing but a snapshot can make the table live. */
  public boolean awaitsSnapshot(String id) {
    TableState state = states.get(id);
    return state != null && state.phase() != Phase.LIVE && state.position() == null;
  }

  /** The table's name at the source, or its id if it was never described. */
  public String name(String id) {
    return names.getOrDefault(id, id);
  }

  /** The rows of the table's latest snapshot so far, some of which may be still to be loaded. */
  public long copiedRows(String id) {
    return copiedRows.getOrDefault(id, 0L);
  }

  public void setName(String id, String name) {
    if (!name.equals(names.put(id, name))) {
      changed.add(id);
    }
  }

  public void setCopiedRows(String id, long rows) {
    copiedRows.put(id, rows);
    changed.add(id);
  }

  /** How much of the table the source has read, from 0 to 1; null if that is unknown. */
  public void setCopiedFraction(String id, @Nullable Double fraction) {
    copiedFractions.put(id, fraction);
    changed.add(id);
  }

  /** Writes these states, and all else that has changed. */
  public void save(Map<String, TableState> news) throws SQLException {
    List<String> gone = new ArrayList<>();
    news.forEach(
        (id, state) -> {
          put(id, state);
          if (state.phase() == Phase.GONE) {
            gone.add(id);
            names.remove(id);
            copiedRows.remove(id);
            copiedFractions.remove(id);
          } else {
            changed.add(id);
          }
        });
    if (!gone.isEmpty()) {
      Queries.execute(
          connection,
          "DELETE FROM tailrace.table_states WHERE log = ? AND id = ANY (?)",
          log,
          gone.toArray(String[]::new));
    }
    changed.retainAll(states.keySet());
    if (!changed.isEmpty()) {
      upsert(List.copyOf(changed));
    }
    changed = new HashSet<>();
  }

  private void put(String id, TableState state) {
    TableState before = state.phase() == Phase.GONE ? states.remove(id) : states.put(id, state);
    if (before != null) {
      phaseCounts.merge(before.phase(), -1L, Long::sum);
    }
    if (state.phase() != Phase.GONE) {
      phaseCounts.merge(state.phase(), 1L, Long::sum);
    }
  }

  private void upsert(List<String> ids) throws SQLException {
    List<TableState> rows = ids.stream().map(id -> requireNonNull(states.get(id))).toList();
    Queries.execute(
        connection,
        UPSERT,
        log,
        ids.toArray(String[]::new),
        ids.stream().map(this::name).toArray(String[]::new),
        rows.stream()
            .map(row -> row.phase().name().toLowerCase(Locale.ROOT))
            .toArray(String[]::new),
        rows.stream().map(row -> Objects.toString(row.position(), null)).toArray(String[]::new),
        ids.stream().mapToLong(this::copiedRows).toArray(),
        rows.stream()
            .map(row -> row.cause() == null ? null : DeadLetters.storable(row.cause()))
            .toArray(String[]::new),
        rows.stream()
            .map(row -> row.snapshot() == null ? null : Json.write(row.snapshot()))
            .toArray(String[]::new),
        ids.stream().map(copiedFractions::get).toArray(Double[]::new));
  }
}
