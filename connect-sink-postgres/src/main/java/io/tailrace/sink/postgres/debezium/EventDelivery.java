package io.tailrace.sink.postgres.debezium;

import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * A record, and what is known of the offsets before it.
 *
 * @param from the consumer has found no other record from this offset on
 * @param logStart Kafka has deleted the offsets below it; zero if that is not known
 */
record EventDelivery(TopicPartition partition, SinkRecord record, long from, long logStart) {
  /** How many offsets after a record may be no more than the end of its transaction. */
  static final int MARKERS = 1;

  long offset() {
    return record.originalKafkaOffset();
  }
}
