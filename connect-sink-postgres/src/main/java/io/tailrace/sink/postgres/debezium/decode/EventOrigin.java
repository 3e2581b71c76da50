package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.sink.postgres.debezium.value.FieldAccess;
import java.util.Objects;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * The source's table that a record comes from. What the record does not tell is empty: a tombstone
 * has only its topic.
 *
 * @param server the source connector's topic prefix
 * @param destination the name that the record asks for, before the sink's naming
 * @param routed a transformation of the sink has chosen that name
 */
public record EventOrigin(
    String topic,
    String server,
    String database,
    String schema,
    String table,
    EventTableName destination,
    boolean routed) {

  static EventOrigin of(SinkRecord record) {
    Object source = FieldAccess.get(record.value(), "source");
    return new EventOrigin(
        record.originalTopic(),
        Objects.toString(FieldAccess.get(source, "name"), ""),
        Objects.toString(FieldAccess.get(source, "db"), ""),
        Objects.toString(FieldAccess.get(source, "schema"), ""),
        Objects.toString(FieldAccess.get(source, "table"), ""),
        EventTableName.of(record),
        !record.topic().equals(record.originalTopic()));
  }

  /** A table keeps its prefix, but not always its topic, when another connector takes it over. */
  boolean isSameTable(EventOrigin other) {
    if (table.isEmpty() || other.table.isEmpty()) {
      return topic.equals(other.topic);
    }
    return (topic.equals(other.topic) || (!server.isEmpty() && server.equals(other.server)))
        && database.equals(other.database)
        && schema.equals(other.schema)
        && table.equals(other.table);
  }

  /** Whether the user has sent one of the two to the other's name. */
  boolean isRoutedTo(EventOrigin other) {
    return (routed || other.routed) && destination.equals(other.destination);
  }

  @Override
  public String toString() {
    if (table.isEmpty()) {
      return "the topic " + topic;
    }
    return (schema.isEmpty() ? table : schema + '.' + table)
        + (database.isEmpty() ? "" : " of the database " + database)
        + (" (topic " + topic + ')');
  }
}
