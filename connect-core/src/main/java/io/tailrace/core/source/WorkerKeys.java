package io.tailrace.core.source;

import io.tailrace.core.config.Findings;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.source.SourceTask;

/** The settings of Connect's own that bear on a source. */
final class WorkerKeys {
  private static final String TOLERANCE = "errors.tolerance";

  private WorkerKeys() {}

  /** False if Kafka's transactions span polls, so that a record is delivered only at their end. */
  static boolean deliversEachPoll(Map<String, String> settings) {
    String boundary = settings.get(SourceTask.TRANSACTION_BOUNDARY_CONFIG);
    return boundary == null || boundary.strip().equalsIgnoreCase("poll");
  }

  static void check(Map<String, String> settings, Findings findings) {
    if ("all".equalsIgnoreCase(Objects.toString(settings.get(TOLERANCE), "").strip())) {
      findings.error(
          TOLERANCE,
          "errors.tolerance=all lets Connect drop a record that it cannot send, and its changes"
              + " would be lost. Remove the setting.");
    }
  }
}
