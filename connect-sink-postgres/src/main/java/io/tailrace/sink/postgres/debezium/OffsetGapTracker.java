package io.tailrace.sink.postgres.debezium;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Follows the consumer's position in each partition, to tell whether records have expired unread.
 */
final class OffsetGapTracker {
  private final ConsumerLead leads;
  private final Map<TopicPartition, Long> next = new HashMap<>();
  private final List<EventDelivery> arrived = new ArrayList<>();

  OffsetGapTracker(ConsumerLead leads) {
    this.leads = leads;
  }

  void add(TopicPartition partition, SinkRecord record) {
    long offset = record.originalKafkaOffset();
    Long from = next.put(partition, offset + 1);
    arrived.add(new EventDelivery(partition, record, from == null ? offset : from, 0));
  }

  /** Returns what one poll has brought. It must precede the next poll, which changes the leads. */
  List<EventDelivery> take() {
    Map<TopicPartition, Long> starts = new HashMap<>();
    List<EventDelivery> taken = new ArrayList<>(arrived.size());
    for (EventDelivery it : arrived) {
      taken.add(
          it.offset() - it.from() <= EventDelivery.MARKERS
              ? it
              : new EventDelivery(
                  it.partition(),
                  it.record(),
                  it.from(),
                  starts.computeIfAbsent(it.partition(), this::logStart)));
    }
    arrived.clear();
    return taken;
  }

  void seek(TopicPartition partition, long offset) {
    next.put(partition, offset);
  }

  void forget(TopicPartition partition) {
    next.remove(partition);
  }

  /** Never too high: the consumer stands at least after the last record that it has given. */
  private long logStart(TopicPartition partition) {
    return leads.of(partition).map(lead -> requireNonNull(next.get(partition)) - lead).orElse(0L);
  }
}
