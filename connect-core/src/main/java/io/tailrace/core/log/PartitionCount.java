package io.tailrace.core.log;

import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How many of a topic's partitions a run may write: at most those configured, and all exist. */
public final class PartitionCount {
  private static final Logger LOG = LoggerFactory.getLogger(PartitionCount.class);

  /** All miss the last partition once in 160,000 topics, which then merely goes unused. */
  private static final int PROBES_EACH = 12;

  /** The size that the outbox allows for any record covers a probe. */
  private static final int PROBE_WEIGHT = 0;

  private final int configured;
  private final AtomicInteger known;
  private boolean probed;

  private PartitionCount(int configured, int known) {
    this.configured = configured;
    this.known = new AtomicInteger(known);
    this.probed = known == configured;
  }

  /** For a topic that is sure to have them. */
  static PartitionCount exactly(int partitions) {
    return new PartitionCount(partitions, partitions);
  }

  /** For a topic that may have fewer. It counts as having one until Kafka has taken the probes. */
  public static PartitionCount atMost(int partitions) {
    return new PartitionCount(partitions, 1);
  }

  boolean isOne() {
    return configured == 1;
  }

  int known() {
    return Math.min(configured, known.get());
  }

  /** Sends the probes, unless that is needless. They carry this offset. */
  void probe(String topic, String run, Map<String, ?> offset, Encoder.Output out) {
    if (probed) {
      return;
    }
    probed = true;
    int probes = PROBES_EACH * configured;
    AtomicInteger unanswered = new AtomicInteger(probes);
    IntConsumer onDelivery =
        partition -> {
          known.accumulateAndGet(partition + 1, Math::max);
          if (unanswered.decrementAndGet() == 0 && known() < configured) {
            LOG.warn(
                "Topic {} has {} partition(s), and the connector's settings say {}. Copies use those that are there. To have them use more, add partitions to the topic and restart the task",
                topic,
                known(),
                configured);
          }
        };
    for (int key = 0; key < probes; key++) {
      out.send(new ProbeRecord(topic, offset, run, key, onDelivery), PROBE_WEIGHT);
    }
  }
}
