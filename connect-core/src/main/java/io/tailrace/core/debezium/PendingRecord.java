package io.tailrace.core.debezium;

import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record that has no offset yet.
 *
 * @param value null for a tombstone
 * @param weight roughly the bytes that it holds in memory
 */
record PendingRecord(
    String topic,
    @Nullable Struct key,
    @Nullable Struct value,
    @Nullable Headers headers,
    int weight) {

  /** Without a key, only one partition keeps a topic's records in order. */
  SourceRecord toRecord(Map<String, ?> partition, Map<String, ?> offset) {
    return new SourceRecord(
        partition,
        offset,
        topic,
        key == null ? Integer.valueOf(0) : null,
        key == null ? null : key.schema(),
        key,
        value == null ? null : value.schema(),
        value,
        null,
        headers);
  }
}
