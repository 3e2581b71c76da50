package io.tailrace.core.source.delivery;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.log.Encoder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * The records between a source's thread and Kafka, bounded by their weight: those that wait for
 * {@code poll}, and those that Connect holds until the broker has them. The producer's own buffer
 * is no bound on these, as it counts them compressed, and once where Connect holds them thrice.
 */
public final class Outbox implements Encoder.Output {
  // Small, because the collector copies whatever waits, and the producer sends five frames at most.
  private static final int CAPACITY = 1 << 20;
  private static final int MOST_IN_FLIGHT = 2 << 20;

  /** What any record takes, however small its value. */
  private static final int OVERHEAD = 512;

  private final boolean awaitsDelivery;
  private final Queue<Taken> inFlight = new ArrayDeque<>();
  private List<SourceRecord> records = new ArrayList<>();
  private long weight;
  private long weightInFlight;
  private int delivered;
  private @Nullable Throwable failure;

  /** The records of one poll. */
  private record Taken(int count, long weight) {}

  /**
   * @param awaitsDelivery false if Connect reports deliveries only at the end of a long transaction
   */
  public Outbox(boolean awaitsDelivery) {
    this.awaitsDelivery = awaitsDelivery;
  }

  @Override
  public synchronized void send(SourceRecord record, int recordWeight) {
    try {
      while (weight >= CAPACITY && failure == null) {
        wait();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("The task is stopping");
    }
    if (failure != null) {
      // Another thread has failed, and further records would put off its report.
      throw new CancellationException("The task has failed");
    }
    records.add(record);
    weight += (long) recordWeight + OVERHEAD;
    if (records.size() == 1) {
      notifyAll();
    }
  }

  /** Fails the task, once the records before the failure have been taken. */
  public synchronized void fail(Throwable cause) {
    failure = requireNonNullElse(failure, cause);
    notifyAll();
  }

  /** All that waits, or nothing if nothing arrives in time or Connect still holds too much. */
  public synchronized List<SourceRecord> take(Duration patience) throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (records.isEmpty() || weightInFlight >= MOST_IN_FLIGHT) {
      if (records.isEmpty() && failure != null) {
        throw failure instanceof ConnectException known ? known : new ConnectException(failure);
      }
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        return List.of();
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    List<SourceRecord> taken = records;
    if (awaitsDelivery) {
      inFlight.add(new Taken(taken.size(), weight));
      weightInFlight += weight;
    }
    records = new ArrayList<>();
    weight = 0;
    notifyAll();
    return taken;
  }

  /** Connect has let go of one record. It need not be the oldest, but all are counted. */
  public synchronized void delivered() {
    Taken oldest = inFlight.peek();
    if (oldest != null && ++delivered == oldest.count()) {
      inFlight.remove();
      delivered = 0;
      weightInFlight -= oldest.weight();
      notifyAll();
    }
  }
}
