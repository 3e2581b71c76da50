package io.tailrace.core.log;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.connect.source.SourceRecord;

/** A record whose writer wants to know where Kafka has put it. */
public final class TrackedRecord extends SourceRecord {
  private final CompletableFuture<Long> kafkaOffset = new CompletableFuture<>();

  TrackedRecord(String topic, int partition, Map<String, ?> offset, Frame frame) {
    super(SourceOffset.partition(topic), offset, topic, partition, Frame.SCHEMA, frame.toStruct());
  }

  /** From any thread. The offset is -1 if a transformation has dropped the record. */
  public void delivered(long offset) {
    kafkaOffset.complete(offset);
  }

  CompletableFuture<Long> kafkaOffset() {
    return kafkaOffset;
  }
}
