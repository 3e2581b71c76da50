package io.tailrace.cli.rest;

import io.tailrace.core.source.delivery.SendRemedies;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What Connect reports about a connector and its tasks. */
public record ConnectorStatus(Part connector, List<Part> tasks) {
  /** Kafka's words for a refused record, which a task cannot always get ahead of. */
  private static final Map<String, String> SEND_REMEDIES =
      Map.of(
          "Compacted topic cannot accept", SendRemedies.COMPACTED,
          "larger than the max message size", SendRemedies.TOO_LARGE_FOR_TOPIC,
          "value of the max.request.size", SendRemedies.TOO_LARGE_FOR_PRODUCER);

  /** The connector or one task. It has no trace unless it has failed. */
  public record Part(String state, @Nullable String trace) {}

  /** Whether the connector has tasks, and all of it runs. */
  public boolean isRunning() {
    return !tasks.isEmpty() && parts().allMatch(part -> part.state().equals("RUNNING"));
  }

  /** FAILED if any part has, or else the first state that is not RUNNING. */
  public String state() {
    return trace().isPresent()
        ? "FAILED"
        : parts()
            .map(Part::state)
            .filter(state -> !state.equals("RUNNING"))
            .findFirst()
            .orElse(isRunning() ? "RUNNING" : "UNASSIGNED");
  }

  /** "paused" or "stopped", if somebody has asked for that. */
  public Optional<String> halt() {
    return Optional.of(connector.state().toLowerCase(Locale.ROOT))
        .filter(state -> state.equals("paused") || state.equals("stopped"));
  }

  boolean isStopped() {
    return tasks.isEmpty() && connector.state().equals("STOPPED");
  }

  /** The stack trace of the first part that has failed. */
  public Optional<String> trace() {
    return parts()
        .filter(part -> part.state().equals("FAILED"))
        .map(part -> Objects.toString(part.trace(), ""))
        .findFirst();
  }

  /** The message of that failure, without class names and the runtime's wrappers. */
  public Optional<String> failure() {
    return trace().map(ConnectorStatus::message);
  }

  private static String message(String trace) {
    List<String> messages =
        Stream.of(trace.split("\nCaused by: ", -1))
            .map(cause -> cause.split("\n\t", 2)[0].replaceFirst("^[\\w.$]+: ", "").strip())
            .filter(message -> !message.startsWith("Exiting WorkerSinkTask"))
            .toList();
    if (messages.isEmpty()) {
      return trace;
    }
    String root = messages.get(messages.size() - 1);
    return SEND_REMEDIES.entrySet().stream()
        .filter(remedy -> root.contains(remedy.getKey()))
        .map(remedy -> String.join(" ", root, remedy.getValue(), SendRemedies.RESTART))
        .findFirst()
        .orElse(messages.get(0));
  }

  private Stream<Part> parts() {
    return Stream.concat(Stream.of(connector), tasks.stream());
  }
}
