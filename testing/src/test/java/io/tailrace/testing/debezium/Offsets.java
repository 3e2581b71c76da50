package io.tailrace.testing.debezium;

import io.tailrace.testing.harness.Servers;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** What the broker says about offsets. */
final class Offsets {
  private Offsets() {}

  /** Also counts the records of open and aborted transactions. */
  static long end(TopicPartition partition) {
    return Servers.join(
            Servers.admin()
                .listOffsets(Map.of(partition, OffsetSpec.latest()))
                .partitionResult(partition))
        .offset();
  }

  /** A sink's offsets that are past a record, as {@code topic|partition|offset}. */
  static List<String> committed(String sink) {
    return Servers.join(
            Servers.admin()
                .listConsumerGroupOffsets("connect-" + sink)
                .partitionsToOffsetAndMetadata())
        .entrySet()
        .stream()
        .filter(at -> at.getValue().offset() > 0)
        .map(
            at ->
                at.getKey().topic() + '|' + at.getKey().partition() + '|' + at.getValue().offset())
        .toList();
  }
}
