package io.tailrace.core.log;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.IntConsumer;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * An empty frame whose partition the producer chooses by its key, and so shows to exist. Connect
 * gives a task no other way to ask, and would retry a send to a missing partition for ever. Its
 * sequence lies before the run's first, so a sink passes it over as a repeat.
 */
public final class ProbeRecord extends SourceRecord {
  private final IntConsumer onDelivery;

  ProbeRecord(String topic, Map<String, ?> offset, String run, int key, IntConsumer onDelivery) {
    super(
        SourceOffset.partition(topic),
        offset,
        topic,
        null,
        // Every converter takes bytes.
        Schema.BYTES_SCHEMA,
        ByteBuffer.allocate(Integer.BYTES).putInt(key).array(),
        Frame.SCHEMA,
        new Frame(run, -1, Frame.End.WHOLE, "").toStruct());
    this.onDelivery = onDelivery;
  }

  /** From any thread. The partition is 0 if a transformation has dropped the record. */
  public void delivered(int partition) {
    onDelivery.accept(partition);
  }
}
