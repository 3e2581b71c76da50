package io.tailrace.core.source.run;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.TrackedRecord;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** Connect's producer for one task. Only the records of one partition keep their order. */
final class SimulatedProducer implements Encoder.Output {
  /** The offset of the last record in the unbroken prefix that Kafka has acknowledged. */
  @Nullable Map<String, ?> acknowledged;

  /** A send has failed. Connect stops the task, but what it has buffered may still land. */
  boolean doomed;

  private final SimulatedTopic topic;
  private final Conditions conditions;

  /** From the first record that has not been acknowledged. */
  private final Deque<Sent> submitted = new ArrayDeque<>();

  private enum Stage {
    BUFFERED,
    LANDED,
    ACKNOWLEDGED,
    LOST
  }

  private static final class Sent {
    final SourceRecord record;
    Stage stage = Stage.BUFFERED;
    long offset;

    Sent(SourceRecord record) {
      this.record = record;
    }
  }

  SimulatedProducer(SimulatedTopic topic, Conditions conditions) {
    this.topic = topic;
    this.conditions = conditions;
  }

  @Override
  public void send(SourceRecord record, int weight) {
    submitted.add(new Sent(record));
    if (partitionOf(record) > 0 && !conditions.keeps(Rule.NAME_AFTER_THE_ACKNOWLEDGEMENT)) {
      ((TrackedRecord) record).delivered(topic.partitions.get(partitionOf(record)).size());
    }
  }

  /**
   * Writes some records of a partition, and returns whether there were any.
   *
   * @param twice as a producer's retry does
   */
  boolean land(int partition, int most, boolean twice) {
    List<Object> values = topic.partitions.get(partition);
    List<Sent> batch = first(most, partition, Stage.BUFFERED);
    for (int round = twice ? 2 : 1; round > 0; round--) {
      for (Sent sent : batch) {
        sent.stage = Stage.LANDED;
        sent.offset = values.size();
        values.add(sent.record.value());
      }
    }
    return !batch.isEmpty();
  }

  void acknowledge(int partition) {
    for (Sent sent : first(Integer.MAX_VALUE, partition, Stage.LANDED)) {
      sent.stage = Stage.ACKNOWLEDGED;
      if (sent.record instanceof TrackedRecord tracked) {
        tracked.delivered(sent.offset);
      }
    }
    while (!submitted.isEmpty() && submitted.element().stage == Stage.ACKNOWLEDGED) {
      acknowledged = submitted.remove().record.sourceOffset();
    }
  }

  void deliverAll() {
    for (int partition = 0; partition < topic.partitions.size(); partition++) {
      land(partition, Integer.MAX_VALUE, false);
      acknowledge(partition);
    }
  }

  void loseARecord(int partition) {
    for (Sent sent : first(1, partition, Stage.BUFFERED)) {
      sent.stage = Stage.LOST;
      doomed = true;
    }
  }

  private List<Sent> first(int most, int partition, Stage stage) {
    return submitted.stream()
        .filter(sent -> sent.stage == stage && partitionOf(sent.record) == partition)
        .limit(most)
        .toList();
  }

  private static int partitionOf(SourceRecord record) {
    return record.kafkaPartition() == null ? 0 : record.kafkaPartition();
  }
}
