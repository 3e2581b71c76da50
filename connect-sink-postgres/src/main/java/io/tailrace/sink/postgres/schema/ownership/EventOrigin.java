package io.tailrace.sink.postgres.schema.ownership;

import io.tailrace.sink.postgres.schema.model.Place;

/**
 * The source table that a change event comes from. What the record does not tell is empty: a
 * tombstone has only its topic.
 *
 * @param server the source connector's topic prefix
 * @param destination the table that the record asks for, before the sink's naming
 * @param routed a transformation of the sink has chosen that table
 */
public record EventOrigin(
    String topic,
    String server,
    String database,
    String schema,
    String table,
    Place destination,
    boolean routed) {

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
