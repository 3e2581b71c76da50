package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.core.debezium.DebeziumNames;
import io.tailrace.sink.postgres.schema.model.Place;
import io.tailrace.sink.postgres.schema.ownership.EventOrigin;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Recognises Debezium's records by their fields, with or without schemas, and reads their origin.
 */
public final class DebeziumRecords {
  private static final Set<String> HEARTBEAT = Set.of("ts_ms", "count");
  private static final int RECORD_WEIGHT = 1024;
  private static final int VALUE_WEIGHT = 24;

  private DebeziumRecords() {}

  /** Whether the record can only be from a topic in Debezium's format, and not from a log. */
  public static boolean recognises(SinkRecord record) {
    return record.key() != null || isEnvelope(record.value()) || isNotice(record.value());
  }

  /** Roughly the bytes that the record holds in memory. */
  public static long weight(SinkRecord record) {
    Object value = record.value();
    return RECORD_WEIGHT
        + (isEnvelope(value)
            ? weightOf(FieldAccess.get(value, "before")) + weightOf(FieldAccess.get(value, "after"))
            : weightOf(value));
  }

  public static boolean isEnvelope(@Nullable Object value) {
    return FieldAccess.get(value, "op") instanceof String
        && FieldAccess.hasFields(FieldAccess.get(value, "source"));
  }

  /** Whether one of Tailrace's sources has written the envelope. */
  static boolean isFromTailrace(Object envelope) {
    return FieldAccess.has(envelope, DebeziumNames.UNCHANGED);
  }

  /** A heartbeat, a schema change or a transaction's boundary: none of them changes a row. */
  static boolean isNotice(@Nullable Object value) {
    return (FieldAccess.has(value, "ts_ms") && HEARTBEAT.containsAll(FieldAccess.names(value)))
        || (FieldAccess.has(value, "tableChanges") && FieldAccess.has(value, "source"))
        || (FieldAccess.has(value, "event_count") && FieldAccess.has(value, "data_collections"));
  }

  static EventOrigin origin(SinkRecord record) {
    Object source = FieldAccess.get(record.value(), "source");
    return new EventOrigin(
        record.originalTopic(),
        Objects.toString(FieldAccess.get(source, "name"), ""),
        Objects.toString(FieldAccess.get(source, "db"), ""),
        Objects.toString(FieldAccess.get(source, "schema"), ""),
        Objects.toString(FieldAccess.get(source, "table"), ""),
        table(record),
        !record.topic().equals(record.originalTopic()));
  }

  /**
   * The table that an envelope's {@code source} names, unless a transformation of the sink has
   * renamed the topic: that is how users of other sinks choose a table.
   */
  public static Place table(SinkRecord record) {
    Object source = FieldAccess.get(record.value(), "source");
    // MySQL's databases take the place of schemas.
    Object named = FieldAccess.get(source, FieldAccess.has(source, "schema") ? "schema" : "db");
    String schema = named != null ? named.toString() : schemaOfKey(record);
    if (record.topic().equals(record.originalTopic())
        && FieldAccess.get(source, "table") instanceof String table) {
      return new Place(schema, table);
    }
    String[] parts = record.topic().split("\\.", -1);
    int last = parts.length - 1;
    return new Place(last == 0 ? schema : parts[last - 1], parts[last]);
  }

  /** A tombstone has no {@code source}, but its key is named {@code prefix.schema.table.Key}. */
  private static String schemaOfKey(SinkRecord record) {
    String name = record.keySchema() == null ? "" : Objects.toString(record.keySchema().name(), "");
    String[] parts = name.split("\\.", -1);
    return parts.length > 3 && name.endsWith(".Key") ? parts[parts.length - 3] : "public";
  }

  private static long weightOf(@Nullable Object value) {
    long weight = VALUE_WEIGHT;
    if (value instanceof String text) {
      weight += text.length();
    } else if (value instanceof byte[] bytes) {
      weight += bytes.length;
    } else if (value instanceof ByteBuffer bytes) {
      weight += bytes.remaining();
    } else if (value instanceof Struct struct) {
      for (Field field : struct.schema().fields()) {
        weight += weightOf(struct.get(field));
      }
    } else if (value instanceof Map<?, ?> map) {
      weight += weightOf(map.values());
    } else if (value instanceof Collection<?> items) {
      for (Object item : items) {
        weight += weightOf(item);
      }
    }
    return weight;
  }
}
