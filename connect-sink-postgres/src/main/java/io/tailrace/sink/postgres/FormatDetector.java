package io.tailrace.sink.postgres;

import io.tailrace.core.log.Frame;
import io.tailrace.sink.postgres.debezium.decode.DebeziumRecords;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Tells a log from a partition of Debezium's events, by its records. A log resumes where the target
 * says, and events where the consumer group stands, so nothing may seek far before that is known.
 * Where no record comes, or one of neither kind, the record before it decides: a target that is
 * behind its group must not wait for the source's next frame. That record is left alone where the
 * target knows that it is not behind, since the converter may be unable to read it.
 */
final class FormatDetector {
  private final SinkTaskContext context;
  private final Supplier<CompletableFuture<Map<String, Long>>> target;
  private final Set<TopicPartition> undecided = new HashSet<>();

  // Where undecided partitions stood: with no record yet, with an unknown one, and before the seek.
  private final Map<TopicPartition, Long> silent = new HashMap<>();
  private final Map<TopicPartition, Long> stepping = new HashMap<>();
  private final Map<TopicPartition, Long> stepped = new HashMap<>();

  private @Nullable CompletableFuture<Map<String, Long>> settled;

  enum Verdict {
    LOG,
    EVENT,
    /** An event from before the group's offset. */
    OLD_EVENT,
    /** The record will come again. */
    UNKNOWN
  }

  /**
   * @param target asks for {@link SinkOffsets#settled}, on another thread
   */
  FormatDetector(SinkTaskContext context, Supplier<CompletableFuture<Map<String, Long>>> target) {
    this.target = target;
    this.context = context;
  }

  void open(Collection<TopicPartition> partitions) {
    partitions.stream().filter(partition -> partition.partition() == 0).forEach(undecided::add);
    settled = null;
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
    if (!silent.isEmpty() && settled == null) {
      settled = target.get();
    }
    if (settled != null && settled.isDone()) {
      Map<String, Long> offsets = settled.join();
      silent
          .entrySet()
          .removeIf(at -> at.getValue() <= offsets.getOrDefault(at.getKey().topic(), 0L));
      stepping.putAll(silent);
      silent.clear();
    }
    stepping.forEach((partition, offset) -> context.offset(partition, offset - 1));
    stepped.putAll(stepping);
    stepping.clear();
  }

  void forget(TopicPartition partition) {
    undecided.remove(partition);
    silent.remove(partition);
    stepping.remove(partition);
    stepped.remove(partition);
  }
}
