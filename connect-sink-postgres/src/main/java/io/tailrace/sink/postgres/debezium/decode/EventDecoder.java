package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.debezium.DebeziumNames;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Row;
import io.tailrace.sink.postgres.schema.ownership.EventOrigin;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Turns records into changes. Rows with a key become upserts, since a source may repeat itself. */
public final class EventDecoder {
  private final EventTableResolver tables;

  /** Each partition's last event, which tells what a tombstone after it is about. */
  private final Map<TopicPartition, Last> last = new HashMap<>();

  private record Last(EventOrigin origin, Object keyForm, @Nullable Object deletedKey) {}

  public EventDecoder(EventTableResolver tables) {
    this.tables = tables;
  }

  /** May change the target's tables, and commit that. */
  public DecodedEvent decode(TopicPartition partition, SinkRecord record) throws SQLException {
    Object value = record.value();
    try {
      if (value == null) {
        return tombstone(last.get(partition), record);
      }
      if (DebeziumRecords.isEnvelope(value)) {
        return event(partition, record, value);
      }
    } catch (IllegalArgumentException e) {
      return new DecodedEvent.Unreadable(String.valueOf(e.getMessage()));
    }
    return DebeziumRecords.isNotice(value)
        ? DecodedEvent.NONE
        : new DecodedEvent.Unreadable(
            "it is neither a Debezium change event nor a Tailrace frame. Give the sink the source's converter, and remove transformations that unwrap the envelope, such as ExtractNewRecordState");
  }

  private DecodedEvent event(TopicPartition partition, SinkRecord record, Object envelope)
      throws SQLException {
    EventOrigin origin = DebeziumRecords.origin(record);
    Object key = record.key();
    String op = String.valueOf(FieldAccess.get(envelope, "op"));
    last.put(partition, new Last(origin, FieldAccess.form(key), op.equals("d") ? key : null));
    return switch (op) {
      case "r", "c", "u" -> {
        EventMapping mapping = tables.resolve(origin, EventMapping.image(envelope, "after"), key);
        yield new DecodedEvent.Rows(
            mapping,
            write(mapping, envelope, op, key),
            op.equals("u") ? ambiguousNulls(mapping, envelope) : List.of(),
            // Emptying the table is safe only in one partition, which records without a key share.
            key == null && mapping.layout().key().isEmpty() && startsSnapshot(envelope));
      }
      case "d" -> delete(origin, record, envelope);
      // A truncate's record has no key, so it must not be the one to create the table.
      case "t" ->
          tables
              .resolveTable(origin)
              .<DecodedEvent>map(DecodedEvent.Truncate::new)
              .orElse(DecodedEvent.NONE);
      case "m" -> DecodedEvent.NONE;
      default ->
          throw new IllegalArgumentException(
              "its operation '" + op + "' is unknown. Have the source skip it");
    };
  }

  private static List<Change> write(
      EventMapping mapping, Object envelope, String op, @Nullable Object key) {
    Row row = mapping.row(envelope, "after");
    if (mapping.layout().key().isEmpty()) {
      return List.of(
          op.equals("u")
              ? new Change(Operation.UPDATE, mapping.layout(), row, mapping.row(envelope, "before"))
              : Change.of(Operation.INSERT, mapping.layout(), row));
    }
    if (op.equals("c") && !row.complete()) {
      throw new IllegalArgumentException(
          "the key of a row of %s has changed, and the source did not send its large values again. Give the source's table REPLICA IDENTITY FULL, set this record aside, and update the row once more"
              .formatted(mapping.layout().label()));
    }
    Change upsert = Change.of(Operation.UPSERT, mapping.layout(), row);
    Object before = FieldAccess.get(envelope, "before");
    // A source sends a change of its own key as a delete and an insert. This key is the target's.
    if (key == null && before != null) {
      Row old = mapping.key(before);
      if (!old.equals(mapping.key(FieldAccess.get(envelope, "after")))) {
        return List.of(Change.of(Operation.DELETE_IF_PRESENT, mapping.layout(), old), upsert);
      }
    }
    return List.of(upsert);
  }

  private DecodedEvent delete(EventOrigin origin, SinkRecord record, Object envelope)
      throws SQLException {
    Object key = record.key();
    Object before = FieldAccess.get(envelope, "before");
    if (key != null && FieldAccess.hasFields(key)) {
      if (before == null) {
        return deleteByKey(origin, key);
      }
      EventMapping mapping = tables.resolve(origin, before, key);
      // The row comes back under a new key, without the values that the update has left alone.
      boolean moves = record.headers().lastWithName(DebeziumNames.NEW_KEY) != null;
      return remove(mapping, key, moves ? ambiguousNulls(mapping, envelope) : List.of());
    }
    EventMapping mapping = tables.resolve(origin, EventMapping.image(envelope, "before"), key);
    if (mapping.layout().key().isEmpty()) {
      Change delete =
          Change.of(Operation.DELETE, mapping.layout(), mapping.row(envelope, "before"));
      return new DecodedEvent.Rows(mapping, List.of(delete), List.of(), false);
    }
    return remove(mapping, before, List.of());
  }

  /** Without a key the source sends whole old rows; and only PostgreSQL leaves values out. */
  private static List<EventMapping.Column> ambiguousNulls(EventMapping mapping, Object envelope) {
    Object connector = FieldAccess.get(FieldAccess.get(envelope, "source"), "connector");
    return mapping.layout().key().isEmpty()
            || DebeziumRecords.isFromTailrace(envelope)
            || (connector != null && !connector.equals("postgresql"))
        ? List.of()
        : mapping.ambiguousNulls(envelope);
  }

  /** Debezium marks a first row too, but its snapshot may cover only a part of the table. */
  private static boolean startsSnapshot(Object envelope) {
    return DebeziumRecords.isFromTailrace(envelope)
        && DebeziumNames.FIRST_ROW.equals(
            FieldAccess.get(FieldAccess.get(envelope, "source"), "snapshot"));
  }

  /** Compaction removes a delete before its tombstone, which then stands for it. */
  private DecodedEvent tombstone(@Nullable Last previous, SinkRecord record) throws SQLException {
    Object key = record.key();
    if (key == null
        || !FieldAccess.hasFields(key)
        || (previous != null && Objects.equals(key, previous.deletedKey()))) {
      return DecodedEvent.NONE;
    }
    return deleteByKey(
        previous != null && previous.keyForm().equals(FieldAccess.form(key))
            ? previous.origin()
            : DebeziumRecords.origin(record),
        key);
  }

  private DecodedEvent deleteByKey(EventOrigin origin, Object key) throws SQLException {
    return tables
        .resolveKey(origin, key)
        .map(mapping -> remove(mapping, key, List.of()))
        .orElse(DecodedEvent.NONE);
  }

  private static DecodedEvent remove(
      EventMapping mapping, @Nullable Object key, List<EventMapping.Column> ambiguous) {
    Change delete = Change.of(Operation.DELETE_IF_PRESENT, mapping.layout(), mapping.key(key));
    return new DecodedEvent.Rows(mapping, List.of(delete), ambiguous, false);
  }
}
