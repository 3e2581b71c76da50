package io.tailrace.core.sink;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.Frame;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.Progress.History;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Picks the frames of a log that are to be applied: those of the followed source's latest run, each
 * once, in order, and none after a gap.
 */
final class RunTracker {
  private static final Logger LOG = LoggerFactory.getLogger(RunTracker.class);

  private final String topic;
  private final SourceArbiter arbiter;
  private List<String> runs;
  private long sequence;
  private @Nullable String gap;

  /** Why the latest frame was not the followed run's, if it was not. */
  private @Nullable String stray;

  RunTracker(String topic, Progress from) {
    this.topic = topic;
    this.arbiter = new SourceArbiter(from.rivals());
    this.runs = from.runs();
    this.sequence = from.sequence();
    this.gap = from.gap();
  }

  Progress progress(long nextOffset, @Nullable History history) {
    return new Progress(nextOffset, runs, sequence, gap, history, arbiter.rivals());
  }

  /**
   * Whether another source than the followed one wrote the frame.
   *
   * @param recent it was written after the task started
   */
  boolean isFromRival(Frame frame, boolean recent, @Nullable History history) {
    if (arbiter.wrote(frame.run(), recent)) {
      return true;
    }
    if (history == null || !beginsRun(frame)) {
      return false;
    }
    // The limit on a connector's tables keeps a run's first entry within its first frame.
    EntryReader first = new EntryReader();
    first.add(frame.body());
    return first.next() instanceof Entry.Start start
        && !arbiter.admit(frame.run(), start, runs.get(runs.size() - 1), history);
  }

  boolean beginsRun(Frame frame) {
    return frame.sequence() == 0 && !runs.contains(frame.run());
  }

  void follow(String run) {
    runs = SourceArbiter.withLatest(runs, run);
    sequence = -1;
    gap = null;
  }

  /** Whether the frame is the followed run's next one. If not, notes a gap or a stray run. */
  boolean accept(Frame frame, long offset) {
    if (runs.isEmpty() || !frame.run().equals(runs.get(runs.size() - 1))) {
      stray = describeStray(frame);
      return false;
    }
    stray = null;
    if (gap == null && frame.sequence() > sequence + 1) {
      gap =
          ("Topic %s lacks frames %d to %d of the source's run, before offset %d: they expired"
                  + " before they were read, the topic was compacted, or their send failed.")
              .formatted(topic, sequence + 1, frame.sequence() - 1, offset);
      LOG.warn("{} Nothing more of this run is applied", gap);
    }
    return gap == null && frame.sequence() == sequence + 1;
  }

  void applied(Frame frame) {
    sequence = frame.sequence();
  }

  boolean hasGap() {
    return gap != null;
  }

  /** Why the log's latest frames cannot be applied. */
  Optional<String> fault() {
    return Optional.ofNullable(gap != null ? gap : stray)
        .map(cause -> cause + " Run `tailrace resync` to copy afresh, then restart this task.");
  }

  Optional<String> sourceConflict(@Nullable History history) {
    return arbiter.fault(topic, history);
  }

  private String describeStray(Frame frame) {
    String finding =
        runs.contains(frame.run())
            ? "is written by a source task that a later one has replaced. Check that only one"
                + " connector has this topic.prefix."
            : "no longer holds the first frame of the source's run: it expired before this sink"
                + " read it.";
    return "Topic " + topic + ' ' + finding;
  }
}
