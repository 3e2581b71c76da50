package io.tailrace.sink.postgres;

import io.tailrace.core.log.Frame;
import io.tailrace.sink.postgres.debezium.decode.DebeziumRecords;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * Tells a log from a partition of Debezium's events, by its records. A log resumes where the target
 * says, and events where the consumer group stands, so nothing may seek far before that is known.
 * Where no record comes, or one of neither kind, the record before it decides: a target that is
 * behind its group must not wait for the source's next frame.
 */
final class FormatDetector {
  private final SinkTaskContext context;
  private final Set<TopicPartition> undecided = new HashSet<>();

  // Where undecided partitions stood: with no record yet, with an unknown one, and before the seek.
  private final Map<TopicPartition, Long> silent = new HashMap<>();
  private final Map<TopicPartition, Long> stepping = new HashMap<>();
  private final Map<TopicPartition, Long> stepped = new HashMap<>();

  enum Verdict {
    LOG,
    EVENT,
    /** An event from before the group's offset. */
    OLD_EVENT,
    /** The record will come again. */
    UNKNOWN
  }

  FormatDetector(SinkTaskContext context) {
    this.context = context;
  }

  void open(Collection<TopicPartition> partitions) {
    partitions.stream().filter(partition -> partition.partition() == 0).forEach(undecided::add);
    // Only a commit tells a task where it stands.
    context.requestCommit();
  }

  /** For a record of a partition that is not known as a log. */
  Verdict detect(TopicPartition partition, SinkRecord record) {
    if (Frame.isFrame(record.value())) {
      forget(partition);
      return Verdict.LOG;
    }
    if (!undecided.contains(partition)) {
      return Verdict.EVENT;
    }
    silent.remove(partition);
    if (stepping.containsKey(partition)) {
      return Verdict.UNKNOWN;
    }
    long offset = record.originalKafkaOffset();
    Long resume = stepped.get(partition);
    if (DebeziumRecords.recognises(record)) {
      forget(partition);
      return resume != null && offset < resume ? Verdict.OLD_EVENT : Verdict.EVENT;
    }
    if (resume == null && offset > 0) {
      stepping.put(partition, offset);
      return Verdict.UNKNOWN;
    }
    forget(partition);
    return Verdict.LOG;
  }

  void standsAt(Map<TopicPartition, OffsetAndMetadata> positions) {
    for (TopicPartition partition : undecided) {
      OffsetAndMetadata position = positions.get(partition);
      if (position != null && position.offset() > 0 && !stepped.containsKey(partition)) {
        silent.put(partition, position.offset());
      }
    }
  }

  /** For the end of {@code put}, after which Connect seeks before it can lose a partition. */
  void seekBack() {
    stepping.putAll(silent);
    stepping.forEach((partition, offset) -> context.offset(partition, offset - 1));
    stepped.putAll(stepping);
    stepping.clear();
    silent.clear();
  }

  void forget(TopicPartition partition) {
    undecided.remove(partition);
    silent.remove(partition);
    stepping.remove(partition);
    stepped.remove(partition);
  }
}
