package io.tailrace.sink.postgres.envelope;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.model.Row;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Turns records into changes. Rows with a key become upserts, since a source may repeat itself. */
final class Decoder {
  private final Shapes shapes;

  /** Each partition's last event, which tells what a tombstone after it is about. */
  private final Map<TopicPartition, Last> last = new HashMap<>();

  private record Last(TableName table, Object keyForm, @Nullable Object deletedKey) {}

  Decoder(Shapes shapes) {
    this.shapes = shapes;
  }

  /** May change the target's tables, and commit that. */
  Effect decode(TopicPartition partition, SinkRecord record) throws SQLException {
    Object value = record.value();
    try {
      if (value == null) {
        return tombstone(last.get(partition), record);
      }
      if (Envelopes.isEnvelope(value)) {
        return event(partition, record, value);
      }
    } catch (IllegalArgumentException e) {
      return new Effect.Unreadable(String.valueOf(e.getMessage()));
    }
    return Envelopes.isNotice(value)
        ? Effect.NONE
        : new Effect.Unreadable(
            "it is neither a Debezium change event nor a Tailrace frame. Give the sink the source's converter, and remove transformations that unwrap the envelope, such as ExtractNewRecordState");
  }

  private Effect event(TopicPartition partition, SinkRecord record, Object envelope)
      throws SQLException {
    TableName table = TableName.of(record);
    Object key = record.key();
    String op = String.valueOf(Fields.get(envelope, "op"));
    last.put(partition, new Last(table, Fields.form(key), op.equals("d") ? key : null));
    shapes.claim(table);
    return switch (op) {
      case "r", "c", "u" -> write(shape(table, envelope, "after", key), envelope, op, key);
      case "d" -> delete(table, envelope, key);
      // Its record has no key, so it must not be the one to create the table.
      case "t" -> shapes.existing(table).<Effect>map(Effect.Truncate::new).orElse(Effect.NONE);
      case "m" -> Effect.NONE;
      default ->
          throw new IllegalArgumentException(
              "its operation '" + op + "' is unknown. Have the source skip it");
    };
  }

  private static Effect write(Shape shape, Object envelope, String op, @Nullable Object key) {
    Row row = shape.row(envelope, "after");
    if (shape.layout().key().isEmpty()) {
      return op.equals("u")
          ? rows(
              shape,
              new Change(Operation.UPDATE, shape.layout(), row, shape.row(envelope, "before")))
          : rows(shape, Change.of(Operation.INSERT, shape.layout(), row));
    }
    if (op.equals("c") && !row.complete()) {
      throw new IllegalArgumentException(
          "the key of a row of %s has changed, and the source did not send its large values again. Give the source's table REPLICA IDENTITY FULL, and update the row once more"
              .formatted(shape.layout().label()));
    }
    Change upsert = Change.of(Operation.UPSERT, shape.layout(), row);
    Object before = Fields.get(envelope, "before");
    // A source splits an update that changes its own key, but it does not know the target's.
    if (key == null && before != null) {
      Row old = shape.key(before);
      if (!old.equals(shape.key(Fields.get(envelope, "after")))) {
        return rows(shape, Change.of(Operation.DELETE_IF_PRESENT, shape.layout(), old), upsert);
      }
    }
    return rows(shape, upsert);
  }

  private Effect delete(TableName table, Object envelope, @Nullable Object key)
      throws SQLException {
    Object before = Fields.get(envelope, "before");
    if (key != null && Fields.exist(key)) {
      return before == null ? deleteByKey(table, key) : remove(shapes.of(table, before, key), key);
    }
    Shape shape = shape(table, envelope, "before", key);
    return shape.layout().key().isEmpty()
        ? rows(shape, Change.of(Operation.DELETE, shape.layout(), shape.row(envelope, "before")))
        : remove(shape, before);
  }

  /** Compaction removes a delete before its tombstone, which then stands for it. */
  private Effect tombstone(@Nullable Last previous, SinkRecord record) throws SQLException {
    Object key = record.key();
    if (key == null
        || !Fields.exist(key)
        || (previous != null && Objects.equals(key, previous.deletedKey()))) {
      return Effect.NONE;
    }
    return deleteByKey(
        previous != null && previous.keyForm().equals(Fields.form(key))
            ? previous.table()
            : TableName.of(record),
        key);
  }

  private Effect deleteByKey(TableName table, Object key) throws SQLException {
    return shapes.ofKey(table, key).map(shape -> remove(shape, key)).orElse(Effect.NONE);
  }

  private Shape shape(TableName table, Object envelope, String side, @Nullable Object key)
      throws SQLException {
    return shapes.of(table, Shape.image(envelope, side), key);
  }

  private static Effect remove(Shape shape, @Nullable Object key) {
    return rows(shape, Change.of(Operation.DELETE_IF_PRESENT, shape.layout(), shape.key(key)));
  }

  private static Effect rows(Shape shape, Change... changes) {
    return new Effect.Rows(shape.table(), List.of(changes));
  }
}
