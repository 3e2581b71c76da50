package io.tailrace.source.postgres.ddl.watch;

import io.tailrace.core.model.Description;
import io.tailrace.postgres.Queries;
import io.tailrace.postgres.SqlStates;
import io.tailrace.postgres.description.SequenceValue;
import io.tailrace.source.postgres.catalog.CatalogObject;
import io.tailrace.source.postgres.jdbc.DecodingQueries;
import io.tailrace.source.postgres.setup.SelectionChecks;
import io.tailrace.source.postgres.setup.WarningLog;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Reads the carried sequences' values on the watcher's thread, for the stream's to pass on. */
public final class SequencePoller {
  /** Each one read is locked until the statement ends. */
  private static final int BATCH = 250;

  private static final String CALLED =
      """
      SELECT json_build_object('sequence', id, 'value', value, 'called', value IS NOT NULL)
      FROM unnest(?::oid[]) id, pg_sequence_last_value(id) value
      """;

  /** One that has been dropped meanwhile is not among them: no grant would help. */
  private static final String UNREADABLE =
      """
      SELECT oid FROM pg_class WHERE oid = ANY (?::oid[])
        AND NOT (has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE'))
      """;

  private final JobPacer calledPace = new JobPacer(Duration.ZERO, 50, Duration.ofSeconds(5));
  private final JobPacer uncalledPace = new JobPacer(Duration.ZERO, 300, Duration.ofMinutes(2));
  private final JobPacer idlePace = new JobPacer(Duration.ofSeconds(3), 500, Duration.ofMinutes(1));
  private final WarningLog warnings;
  private final Map<String, SequenceValue> last = new HashMap<>();
  private final Map<String, SequenceValue> news = new ConcurrentHashMap<>();
  private final Set<String> uncalled = new HashSet<>();
  private Map<String, Carried> carried = Map.of();
  private boolean calledDue;
  private boolean uncalledDue;

  private record Carried(String quoted, long increment) {}

  SequencePoller(WarningLog warnings) {
    this.warnings = warnings;
  }

  /** From now on reads a catalog snapshot's sequences, and passes on every value once. */
  void follow(Connection connection, CatalogSnapshot snapshot) throws SQLException {
    Map<String, Long> increments = snapshot.descriptions().index().increments();
    Set<String> unreadable = Set.copyOf(Queries.texts(connection, UNREADABLE, increments.keySet()));
    List<CatalogObject> refused = new ArrayList<>();
    carried = new HashMap<>();
    for (CatalogObject object : snapshot.objects()) {
      Long increment = increments.get(object.id());
      if (unreadable.contains(object.id())) {
        refused.add(object);
      } else if (increment != null) {
        carried.put(object.id(), new Carried(object.quoted(), increment));
      }
    }
    if (!refused.isEmpty()) {
      warnings.warn(
          SelectionChecks.unreadSequences(refused, connection.getMetaData().getUserName()));
    }
    last.keySet().retainAll(carried.keySet());
    news.keySet().retainAll(carried.keySet());
    uncalled.retainAll(carried.keySet());
    last.forEach(news::putIfAbsent);
    markDue();
  }

  /** A transaction has ended. Without one, a sequence moves only by a few unused values. */
  void markDue() {
    calledDue = true;
    uncalledDue = true;
  }

  void poll(Connection connection) throws SQLException {
    (calledDue ? calledPace : idlePace)
        .run(
            () -> {
              read(connection, List.copyOf(carried.keySet()), true);
              calledDue = false;
            });
    if (uncalledDue && !calledDue) {
      uncalledPace.run(
          () -> {
            read(connection, List.copyOf(uncalled), false);
            uncalledDue = false;
          });
    }
  }

  /** On the stream's thread. A value waits for its sequence's description. */
  public List<Description> takeValues(Predicate<String> isDescribed) {
    List<Description> values = new ArrayList<>();
    news.forEach(
        (id, value) -> {
          if (isDescribed.test(id) && news.remove(id, value)) {
            values.add(value.describe(SequenceValue.idOf(id)));
          }
        });
    return values;
  }

  private void read(Connection connection, List<String> ids, boolean called) throws SQLException {
    for (List<String> batch : Queries.batches(ids, BATCH)) {
      if (!tryRead(connection, batch, called) && batch.size() > 1) {
        for (String id : batch) {
          tryRead(connection, List.of(id), called);
        }
      }
    }
  }

  private boolean tryRead(Connection connection, List<String> ids, boolean called)
      throws SQLException {
    try {
      for (SequenceValue value :
          called
              ? DecodingQueries.json(connection, SequenceValue.class, CALLED, ids)
              : DecodingQueries.json(connection, SequenceValue.class, selectEach(ids))) {
        if (called && !value.called()) {
          uncalled.add(value.sequence());
        } else {
          record(value);
        }
      }
      return true;
    } catch (SQLException e) {
      // Locked, dropped or renamed: the next catalog snapshot, or the next poll, gets it.
      if (SqlStates.is(e, "55P03", "42", "3F000", "XX000")) {
        return false;
      }
      throw e;
    }
  }

  /** Only the sequence itself tells its value after a restart, or a setval that is not called. */
  private String selectEach(List<String> ids) {
    return ids.stream()
        .map(
            id ->
                "SELECT json_build_object('sequence', tableoid, 'value', last_value, 'called', is_called) FROM "
                    + Objects.requireNonNull(carried.get(id)).quoted())
        .collect(Collectors.joining(" UNION ALL "));
  }

  private void record(SequenceValue value) {
    String id = value.sequence();
    Carried sequence = carried.get(id);
    SequenceValue before = last.get(id);
    if (value.called()) {
      uncalled.remove(id);
    }
    if (sequence == null
        || (before != null
            && before.value() == value.value()
            && before.called() == value.called())) {
      return;
    }
    boolean back =
        before != null
            && Long.compare(value.value(), before.value()) == -Long.signum(sequence.increment());
    SequenceValue now = new SequenceValue(id, value.value(), value.called(), back);
    last.put(id, now);
    news.merge(
        id,
        now,
        (waiting, next) ->
            new SequenceValue(id, next.value(), next.called(), waiting.restarted() || back));
  }
}
