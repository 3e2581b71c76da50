package io.tailrace.testing.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What processes have used, as Linux and the JVM's log of collections tell it. */
final class Usage {
  private static final double TICKS_PER_SECOND = 100;
  private static final Pattern HEAP_AFTER = Pattern.compile("\\d+M->(\\d+)M");

  private Usage() {}

  /** CPU seconds of a process and its children, those that have ended included. */
  static double cpuSeconds(ProcessHandle root) {
    return Stream.concat(Stream.of(root), root.children()).mapToLong(Usage::ticks).sum()
        / TICKS_PER_SECOND;
  }

  private static long ticks(ProcessHandle process) {
    try {
      String stat = Files.readString(Path.of("/proc/" + process.pid() + "/stat"));
      // After the name, fields 12 to 15 are its own user and system time, then its children's.
      return Stream.of(stat.substring(stat.lastIndexOf(')') + 2).split(" "))
          .skip(11)
          .limit(4)
          .mapToLong(Long::parseLong)
          .sum();
    } catch (IOException ended) {
      return 0;
    }
  }

  /** The megabytes in use after each collection so far. */
  static List<Integer> heapAfterCollections(Path gcLog) throws IOException {
    return HEAP_AFTER
        .matcher(Files.readString(gcLog))
        .results()
        .map(match -> Integer.valueOf(match.group(1)))
        .toList();
  }
}
