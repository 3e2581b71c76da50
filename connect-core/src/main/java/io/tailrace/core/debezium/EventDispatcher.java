package io.tailrace.core.debezium;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Encoder;
import io.tailrace.core.log.OutputMark;
import io.tailrace.core.log.SourceOffset;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.TransactionContext;
import org.jspecify.annotations.Nullable;

/**
 * Gives records their offsets, and sends them. Only the last record before a checkpoint carries
 * that checkpoint's offset; all others carry the previous one. Where Connect lets the connector end
 * Kafka's transactions, they end at checkpoints, so that a crash or a reconnect repeats nothing.
 */
final class EventDispatcher {
  /** The bytes that may wait for a flush. Only a larger transaction is sent before its end. */
  private static final int MOST_WEIGHT = 2 << 20;

  private static final int EVENT_OVERHEAD = 512;
  private static final Schema HEARTBEAT_KEY =
      SchemaBuilder.struct()
          .name("io.debezium.connector.common.ServerNameKey")
          .version(1)
          .field("serverName", Schema.STRING_SCHEMA)
          .build();
  private static final Schema HEARTBEAT =
      SchemaBuilder.struct()
          .name("io.debezium.connector.common.Heartbeat")
          .version(1)
          .field("ts_ms", Schema.INT64_SCHEMA)
          .field("count", Schema.OPTIONAL_INT64_SCHEMA)
          .build();

  private final Map<String, String> partition;
  private final String heartbeatTopic;
  private final Struct heartbeatKey;
  private final InstantSource clock;
  private final Encoder.Output out;
  private final @Nullable TransactionContext transactions;
  private final List<PendingRecord> waiting = new ArrayList<>();
  private long weight;

  /** How many of the waiting events precede the checkpoint. */
  private int complete;

  private @Nullable SourceOffset unsentCheckpoint;
  private @Nullable Map<String, Object> sentOffset;

  /** Whether events after the last checkpoint have been sent. */
  private boolean partial;

  private long heartbeats;
  private @Nullable OutputMark lastSnapshotRows;

  EventDispatcher(
      DebeziumOptions options,
      InstantSource clock,
      Encoder.Output out,
      @Nullable TransactionContext transactions) {
    this.partition = SourceOffset.partition(options.topicPrefix());
    this.heartbeatTopic = options.heartbeatTopic();
    this.heartbeatKey = new Struct(HEARTBEAT_KEY).put("serverName", options.topicPrefix());
    this.clock = clock;
    this.out = out;
    this.transactions = transactions;
  }

  void add(PendingRecord event) {
    if (weight >= MOST_WEIGHT) {
      flush();
      if (weight >= MOST_WEIGHT) {
        send(waiting.size(), requireNonNull(sentOffset));
        partial = true;
      }
    }
    waiting.add(event);
    weight += (long) event.weight() + EVENT_OVERHEAD;
  }

  /**
   * Rows of a snapshot follow for this topic. Their timestamps in Kafka are no earlier than now.
   */
  void noteSnapshotRows(String topic) {
    lastSnapshotRows = new OutputMark(topic, clock.millis());
  }

  void checkpoint(SourceOffset offset) {
    if (sentOffset == null) {
      sentOffset = offset.toMap();
    }
    unsentCheckpoint = offset;
    complete = waiting.size();
    partial = false;
  }

  void flush() {
    if (unsentCheckpoint == null) {
      return;
    }
    Map<String, Object> offset = unsentCheckpoint.forRecord(lastSnapshotRows);
    boolean needsHeartbeat = complete == 0 || transactions != null;
    send(complete, offset);
    unsentCheckpoint = null;
    complete = 0;
    sentOffset = offset;
    if (needsHeartbeat) {
      heartbeat(TransactionContext::commitTransaction);
    }
  }

  void abort() {
    remove(waiting.subList(complete, waiting.size()));
    if (partial && transactions != null) {
      heartbeat(TransactionContext::abortTransaction);
    }
    partial = false;
  }

  private void send(int count, Map<String, Object> lastOffset) {
    for (int i = 0; i < count; i++) {
      PendingRecord event = waiting.get(i);
      out.send(
          event.toRecord(partition, i == count - 1 ? lastOffset : requireNonNull(sentOffset)),
          event.weight());
    }
    remove(waiting.subList(0, count));
  }

  private void remove(List<PendingRecord> events) {
    events.forEach(event -> weight -= (long) event.weight() + EVENT_OVERHEAD);
    events.clear();
  }

  /** Connect finds the record that ends a transaction by equality, so no two are equal. */
  private void heartbeat(BiConsumer<TransactionContext, SourceRecord> ending) {
    Struct value = new Struct(HEARTBEAT).put("ts_ms", clock.millis()).put("count", ++heartbeats);
    SourceRecord record =
        new PendingRecord(heartbeatTopic, heartbeatKey, value, null, 0)
            .toRecord(partition, requireNonNull(sentOffset));
    if (transactions != null) {
      ending.accept(transactions, record);
    }
    out.send(record, 0);
  }
}
