package io.tailrace.sink.postgres.debezium;

import io.tailrace.sink.postgres.debezium.EventWriter.Receipt;
import io.tailrace.sink.postgres.debezium.decode.DebeziumRecords;
import io.tailrace.sink.postgres.session.TimedWait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Carries records from Connect's thread to the {@link EventThread}, and receipts back. */
final class EventQueue {
  private static final long MOST_WEIGHT = 8 << 20;

  private final List<EventDelivery> waiting = new ArrayList<>();
  private final List<Receipt> receipts = new ArrayList<>();
  private List<EventDelivery> batch = List.of();
  private long weight;

  /** Never blocks: a caller keeps the queue bounded by {@link #awaitRoom}. */
  synchronized void add(List<EventDelivery> records) {
    waiting.addAll(records);
    weight += records.stream().mapToLong(it -> DebeziumRecords.weight(it.record())).sum();
    notifyAll();
  }

  /** Waits for records, and gives the same ones again until they are {@link #done}. */
  synchronized List<EventDelivery> batch() throws InterruptedException {
    while (isEmpty()) {
      wait();
    }
    if (batch.isEmpty()) {
      batch = List.copyOf(waiting);
      waiting.clear();
      weight = 0;
      notifyAll();
    }
    return batch;
  }

  synchronized void done(Receipt receipt) {
    batch = List.of();
    receipts.add(receipt);
    notifyAll();
  }

  synchronized List<Receipt> takeReceipts() {
    List<Receipt> taken = List.copyOf(receipts);
    receipts.clear();
    return taken;
  }

  synchronized boolean isEmpty() {
    return batch.isEmpty() && waiting.isEmpty();
  }

  /** Waits until more records are wanted, and returns whether they are. */
  synchronized boolean awaitRoom(Duration limit) {
    return TimedWait.until(this, () -> weight < MOST_WEIGHT, limit);
  }

  synchronized void awaitEmpty(Duration limit) {
    TimedWait.until(this, this::isEmpty, limit);
  }
}
