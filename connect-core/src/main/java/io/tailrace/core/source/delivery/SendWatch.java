package io.tailrace.core.source.delivery;

import io.tailrace.core.log.Encoder;
import java.time.Duration;
import java.util.AbstractList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Fails the task with a remedy when Kafka refuses a record, ahead of Connect, which would show the
 * bare exception. Connect tells a task nothing of a failed send, and between a send and its own
 * check of the outcome it calls only the iterator of the polled list. So that is where the task
 * checks.
 *
 * <p>It waits for the broker's answer only after a <em>trial</em>: a record that is the first of
 * its kind, or larger than all before it. Nothing depends on this but the wording of the failure.
 */
public final class SendWatch implements Encoder.Output {
  /** For each poll, as a task must stop within five seconds. */
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);

  private static final Duration BETWEEN_CHECKS = Duration.ofMillis(1);

  private final Encoder.Output next;
  private final ProducerMetrics producer;
  private final Queue<Trial> trials = new ConcurrentLinkedQueue<>();

  /** The weight that makes a trial, by topic for records without a key. The source's thread's. */
  private final Map<String, Long> untried = new HashMap<>();

  /** Whether the broker has answered for every trial so far. Connect's thread's. */
  private boolean answered = true;

  private record Trial(SourceRecord record, boolean first) {}

  public SendWatch(Encoder.Output next, ProducerMetrics producer) {
    this.next = next;
    this.producer = producer;
  }

  @Override
  public void send(SourceRecord record, int weight) {
    String kind = record.key() == null ? record.topic() : "";
    Long threshold = untried.get(kind);
    if (threshold == null || weight > threshold) {
      // The margin bounds the number of trials.
      untried.put(kind, weight + weight / 32L);
      trials.add(new Trial(record, threshold == null));
    }
    next.send(record, weight);
  }

  /** The records, for Connect to send. */
  public List<SourceRecord> watch(List<SourceRecord> records) {
    return new AbstractList<>() {
      @Override
      public SourceRecord get(int index) {
        return records.get(index);
      }

      @Override
      public int size() {
        return records.size();
      }

      @Override
      public Iterator<SourceRecord> iterator() {
        // A refusal may have come during the poll.
        check(null);
        return new Sending(records.iterator());
      }
    };
  }

  private final class Sending implements Iterator<SourceRecord> {
    private final Iterator<SourceRecord> records;
    private final long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
    private @Nullable Trial sent;

    Sending(Iterator<SourceRecord> records) {
      this.records = records;
    }

    @Override
    public boolean hasNext() {
      Trial trial = sent;
      sent = null;
      if (trial != null) {
        while (producer.isSending() && !producer.hasFailed() && System.nanoTime() - deadline < 0) {
          LockSupport.parkNanos(BETWEEN_CHECKS.toNanos());
        }
        check(trial);
        answered = !producer.isSending();
      } else if (!records.hasNext()) {
        check(null);
      }
      return records.hasNext();
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Two records may be equal.
    public SourceRecord next() {
      SourceRecord record = records.next();
      Trial trial = trials.peek();
      if (trial != null && trial.record() == record) {
        sent = trials.remove();
      }
      return record;
    }
  }

  private void check(@Nullable Trial trial) {
    if (!producer.hasFailed()) {
      return;
    }
    boolean larger = trial != null && !trial.first();
    Optional<String> topic = producer.topicRefusedByBroker();
    if (topic.isPresent()) {
      throw refusal(
          topic.get(),
          larger && answered
              ? "It is larger than those before it. " + SendRemedies.TOO_LARGE_FOR_TOPIC
              : SendRemedies.COMPACTED
                  + " Or it is too large. "
                  + SendRemedies.TOO_LARGE_FOR_TOPIC);
    } else if (trial != null && larger) {
      throw refusal(
          trial.record().topic(),
          "It is larger than those before it. " + SendRemedies.TOO_LARGE_FOR_PRODUCER);
    }
  }

  private static ConnectException refusal(String topic, String remedy) {
    return new ConnectException(
        "Kafka refused a record for topic %s. %s %s For any other cause, see \"failed to send record\" in the worker's log."
            .formatted(topic, remedy, SendRemedies.RESTART));
  }
}
