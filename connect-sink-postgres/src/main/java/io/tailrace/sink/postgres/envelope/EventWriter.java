package io.tailrace.sink.postgres.envelope;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Json;
import io.tailrace.sink.postgres.state.DeadLetters;
import io.tailrace.sink.postgres.write.Refusal;
import io.tailrace.sink.postgres.write.RowWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Applies batches of records on one session, each in one transaction. After an exception it is
 * spent, and the session must be rolled back.
 */
public final class EventWriter {
  /** Tasks lock in this order, so that they do not deadlock. */
  private static final Comparator<TopicPartition> LOCK_ORDER =
      Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition);

  private final Connection connection;
  private final EventOptions options;
  private final Shapes shapes;
  private final Decoder decoder;
  private final EventOffsets offsets;
  private final RowWriter writer;
  private final Map<String, DeadLetters> deadLetters = new HashMap<>();
  private final IdentityHashMap<Change, SinkRecord> origins = new IdentityHashMap<>();
  private final List<Rejection> rejections = new ArrayList<>();

  /** A record that was set aside. */
  public record Rejection(SinkRecord record, SQLException cause) {}

  /**
   * What the target has committed.
   *
   * @param offsets the offset after each partition's last record
   * @param operations one for each row that was handed to the writer
   */
  public record Receipt(
      Map<TopicPartition, Long> offsets, List<Operation> operations, List<Rejection> rejections) {}

  private record Event(TopicPartition partition, SinkRecord record, Effect effect) {}

  /** The session is pinned, and not in autocommit. */
  public EventWriter(Connection connection, EventOptions options) {
    this.connection = connection;
    this.options = options;
    this.shapes = new Shapes(connection, options);
    this.decoder = new Decoder(shapes);
    this.offsets = new EventOffsets(connection, options.connector());
    this.writer = new RowWriter(connection, options.write(), this::refuse);
  }

  /**
   * Applies and commits the records that the target has not had yet.
   *
   * @param assigned all partitions of the task
   */
  public Receipt apply(List<SinkRecord> records, Set<TopicPartition> assigned) throws SQLException {
    // All DDL comes first, so that no task waits for a table's lock while it holds rows.
    List<Event> events = new ArrayList<>(records.size());
    Map<TopicPartition, SinkRecord> firsts = new TreeMap<>(LOCK_ORDER);
    Map<TopicPartition, Long> reached = new HashMap<>();
    for (SinkRecord record : records) {
      TopicPartition partition =
          new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
      events.add(new Event(partition, record, decoder.decode(partition, record)));
      if (reached.put(partition, record.originalKafkaOffset() + 1) == null) {
        firsts.put(partition, record);
      }
    }
    offsets.lock(firsts);
    List<Operation> operations = new ArrayList<>(records.size());
    for (Event event : events) {
      if (offsets.advance(event.partition(), event.record())) {
        write(event, assigned, operations);
      }
    }
    writer.flush();
    offsets.save();
    connection.commit();
    Receipt receipt = new Receipt(reached, operations, List.copyOf(rejections));
    committed();
    return receipt;
  }

  private void write(Event event, Set<TopicPartition> assigned, List<Operation> operations)
      throws SQLException {
    SinkRecord record = event.record();
    if (event.effect() instanceof Effect.Rows rows) {
      for (Change change : rows.changes()) {
        if (options.quarantines()) {
          origins.put(change, record);
        }
        writer.write(rows.table(), change, position(record));
        operations.add(change.operation());
      }
    } else if (event.effect() instanceof Effect.Truncate truncate) {
      offsets.admitTruncate(event.partition(), record, assigned);
      writer.truncate(List.of(truncate.table()), position(record));
    } else if (event.effect() instanceof Effect.Unreadable unreadable) {
      reject(event, unreadable.reason());
    }
  }

  private void refuse(Refusal refusal) throws SQLException {
    if (!options.quarantines()) {
      throw refusal.toException();
    }
    SinkRecord record = requireNonNull(origins.get(refusal.change()));
    lettersOf(record).add(refusal, false);
    rejections.add(new Rejection(record, refusal.cause()));
  }

  private void reject(Event event, String reason) throws SQLException {
    SinkRecord record = event.record();
    Object value = record.value();
    String place = "offset %d of %s".formatted(record.originalKafkaOffset(), event.partition());
    String object =
        Envelopes.isEnvelope(value)
            ? "table " + TableName.of(record)
            : "topic " + record.originalTopic();
    if (!options.quarantines()) {
      throw new SQLException(
          "Cannot apply the record at %s (%s): %s. Then restart the task; nothing is lost. To set such records aside, use on.row.error=quarantine."
              .formatted(place, object, reason));
    }
    lettersOf(record)
        .addUnreadable(
            object, place, value == null ? "null" : Json.write(Fields.plain(value)), reason);
    rejections.add(new Rejection(record, new SQLException(reason)));
  }

  private void committed() {
    writer.committed();
    deadLetters.values().forEach(DeadLetters::committed);
    deadLetters.clear();
    origins.clear();
    if (!rejections.isEmpty()) {
      rejections.clear();
      shapes.forget();
      writer.forgetTables();
    }
  }

  private DeadLetters lettersOf(SinkRecord record) {
    return deadLetters.computeIfAbsent(
        record.originalTopic(), topic -> new DeadLetters(connection, topic));
  }

  /** Ours, or the one that Debezium's sources for PostgreSQL and SQL Server give. */
  private static @Nullable String position(SinkRecord record) {
    Object source = Fields.get(record.value(), "source");
    for (String field : List.of("position", "lsn", "commit_lsn")) {
      Object position = Fields.get(source, field);
      if (position != null) {
        return position.toString();
      }
    }
    return null;
  }
}
