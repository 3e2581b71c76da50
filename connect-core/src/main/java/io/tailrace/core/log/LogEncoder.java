package io.tailrace.core.log;

import static java.util.Objects.requireNonNull;

import java.util.UUID;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** The {@code log} format: one run's frames, on partition 0 of one topic. */
public final class LogEncoder implements Encoder {
  private final String topic;
  private final int frameLimit;
  private final Output out;
  private final FrameCutter frames;
  private @Nullable SourceOffset offset;
  private boolean offsetUnsent;

  public LogEncoder(String topic, int frameLimit, Output out) {
    this.topic = topic;
    this.frameLimit = frameLimit;
    this.out = out;
    this.frames = new FrameCutter(UUID.randomUUID().toString(), frameLimit, this::send);
  }

  @Override
  public void write(Entry entry) {
    frames.write(entry);
  }

  @Override
  public void checkpoint(SourceOffset offset) {
    this.offset = offset;
    offsetUnsent = true;
    frames.markBoundary();
  }

  @Override
  public int sliceLength() {
    return frameLimit;
  }

  @Override
  public void abort() {
    frames.abort();
  }

  @Override
  public void flush() {
    if (offsetUnsent) {
      frames.flushEvenIfEmpty();
    }
  }

  private void send(Frame frame) {
    SourceOffset carried = requireNonNull(offset);
    offsetUnsent = false;
    out.send(
        new SourceRecord(
            SourceOffset.partition(topic),
            carried.forRecord(new OutputMark(frame.run(), frame.sequence())),
            topic,
            0,
            Frame.SCHEMA,
            frame.toStruct()),
        frame.body().length());
  }
}
