package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.postgres.Quote;
import io.tailrace.sink.postgres.config.Naming;
import io.tailrace.sink.postgres.debezium.value.FieldAccess;
import java.util.Objects;
import org.apache.kafka.connect.sink.SinkRecord;

/** A table's schema and name, not quoted. */
public record EventTableName(String schema, String name) {

  /**
   * The table that an envelope's {@code source} names, unless a transformation of the sink has
   * renamed the topic: that is how users of other sinks choose a table.
   */
  public static EventTableName of(SinkRecord record) {
    Object source = FieldAccess.get(record.value(), "source");
    // MySQL's databases take the place of schemas.
    Object schema = FieldAccess.get(source, FieldAccess.has(source, "schema") ? "schema" : "db");
    String schemaName = schema != null ? schema.toString() : schemaOfKey(record);
    return record.topic().equals(record.originalTopic())
            && FieldAccess.get(source, "table") instanceof String table
        ? new EventTableName(schemaName, table)
        : fromTopic(record.topic(), schemaName);
  }

  /** A tombstone has no {@code source}, but its key is named {@code prefix.schema.table.Key}. */
  private static String schemaOfKey(SinkRecord record) {
    String name = record.keySchema() == null ? "" : Objects.toString(record.keySchema().name(), "");
    String[] parts = name.split("\\.", -1);
    return parts.length > 3 && name.endsWith(".Key") ? parts[parts.length - 3] : "public";
  }

  private static EventTableName fromTopic(String topic, String defaultSchema) {
    String[] parts = topic.split("\\.", -1);
    int last = parts.length - 1;
    return new EventTableName(last == 0 ? defaultSchema : parts[last - 1], parts[last]);
  }

  EventTableName onTarget(Naming naming) {
    return new EventTableName(naming.schema(schema), naming.name(name));
  }

  String quoted() {
    return Quote.name(schema, name);
  }

  @Override
  public String toString() {
    return schema + '.' + name;
  }
}
