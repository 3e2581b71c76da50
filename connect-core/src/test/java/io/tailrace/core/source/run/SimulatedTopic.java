package io.tailrace.core.source.run;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The values of a topic's records. Partition 0 is the log. */
final class SimulatedTopic {
  final List<List<Object>> partitions;

  /** The first offset of each partition that can still be read. */
  final int[] starts;

  SimulatedTopic(int count) {
    partitions = Stream.<List<Object>>generate(ArrayList::new).limit(count).toList();
    starts = new int[count];
  }

  List<Object> log() {
    return partitions.get(0);
  }
}
