package io.tailrace.cli.repair;

import static java.util.stream.Collectors.joining;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.Polling;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.cli.rest.ConnectorStatus;
import io.tailrace.core.selection.NamePattern;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Has a source snapshot tables again, and sees that it and all of its sinks take that up.
 *
 * @param sinks the cluster of the sinks, which is mostly that of the source
 */
record Resync(ConnectClient connect, ConnectClient sinks, Deadline deadline, PrintWriter out) {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  /**
   * Returns the exit status.
   *
   * @param name of the source connector, or its topic
   * @param tables none for all
   */
  int run(String name, List<NamePattern> tables) {
    DeployedConnector source = find(name);
    List<SinkWatch> watches = watchSinks(source, new NamedTables(tables));
    Optional<ConnectorStatus> before = connect.status(source.name());
    ResyncRequest request = ResyncRequest.submit(connect, source, tables);
    say(
        "Asked %s to copy %s again."
            .formatted(source, request.tables().isEmpty() ? "every table" : request.tables()));
    Optional<String> halted = before.flatMap(ConnectorStatus::halt);
    if (halted.isPresent()) {
      throw new CommandException(
          "It is %s, so no sink has the resync yet. The request stands: the copy will begin when it is resumed. Then restart any sink that has failed."
              .formatted(halted.get()));
    }
    if (before.flatMap(ConnectorStatus::failure).isPresent()) {
      connect.startAfresh(source.name());
    }
    say("Waiting for its next stored offset; by default Connect stores one a minute.");
    ResyncRequest.Receipt receipt = awaitReceipt(request);

    List<ResyncOutcome> outcomes = awaitSinks(request, receipt, watches);
    if (watches.isEmpty()) {
      outcomes.add(withoutSink(source));
    }
    if (!receipt.unmatched().isEmpty()) {
      String line =
          "No table that %s mirrors is named by %s. Any others are being copied."
              .formatted(source, receipt.unmatched());
      outcomes.add(new ResyncOutcome(ResyncOutcome.FOUND, List.of(line)));
    }
    outcomes.forEach(outcome -> outcome.lines().forEach(this::say));
    int status = outcomes.stream().mapToInt(ResyncOutcome::status).max().orElseThrow();
    if (status == ResyncOutcome.TAKEN_UP) {
      say("The copy has begun. 'tailrace status' shows its progress.");
    }
    return status;
  }

  private DeployedConnector find(String name) {
    List<DeployedConnector> sources =
        DeployedConnector.readAll(connect).stream().filter(DeployedConnector::isSource).toList();
    List<DeployedConnector> found =
        sources.stream().filter(it -> it.name().equals(name.strip())).toList();
    if (found.isEmpty()) {
      found = sources.stream().filter(it -> it.topic().equals(name.strip())).toList();
    }
    if (found.isEmpty()) {
      throw new CommandException(
          "No source is called %s. The cluster has %s."
              .formatted(name, sources.isEmpty() ? "none of Tailrace's" : names(sources)));
    }
    if (found.size() > 1) {
      throw new CommandException(
          "Topic %s has the sources %s. Name the one whose rows are to replace the target's."
              .formatted(name, names(found)));
    }
    return found.get(0);
  }

  private static String names(List<DeployedConnector> connectors) {
    return connectors.stream().map(DeployedConnector::name).collect(joining(", "));
  }

  private List<SinkWatch> watchSinks(DeployedConnector source, NamedTables tables) {
    List<String> written = source.writesEvents() ? connect.topics(source.name()) : List.of();
    return DeployedConnector.readAll(sinks).stream()
        .filter(sink -> sink.readsFrom(source, written))
        .map(sink -> new SinkWatch(sinks, sink, source, tables, out))
        .toList();
  }

  private ResyncRequest.Receipt awaitReceipt(ResyncRequest request) {
    while (true) {
      requireHealthy(request.source());
      Optional<ResyncRequest.Receipt> receipt = request.receipt();
      if (receipt.isPresent()) {
        return receipt.get();
      }
      if (deadline.hasPassed()) {
        throw new CommandException(
            request.source()
                + " has not confirmed the request yet. It stands; see 'tailrace status'.");
      }
      Polling.pause(POLL_INTERVAL);
    }
  }

  private List<ResyncOutcome> awaitSinks(
      ResyncRequest request, ResyncRequest.Receipt first, List<SinkWatch> watches) {
    List<ResyncOutcome> outcomes = new ArrayList<>();
    List<SinkWatch> open = new ArrayList<>(watches);
    while (true) {
      ResyncRequest.Receipt latest = request.receipt().orElse(first);
      for (SinkWatch watch : List.copyOf(open)) {
        Optional<ResyncOutcome> outcome = watch.poll(latest);
        if (outcome.isPresent() || deadline.hasPassed()) {
          outcomes.add(outcome.orElseGet(watch::atTimeout));
          open.remove(watch);
        }
      }
      requireHealthy(request.source());
      if (open.isEmpty()) {
        return outcomes;
      }
      Polling.pause(POLL_INTERVAL);
    }
  }

  /** Change events are mostly for other consumers, and a log is for nothing but a sink. */
  private static ResyncOutcome withoutSink(DeployedConnector source) {
    return source.writesEvents()
        ? new ResyncOutcome(
            ResyncOutcome.TAKEN_UP,
            List.of(
                "None of Tailrace's sinks reads its change events here. Other consumers are not watched."))
        : ResyncOutcome.notTakenUp(
            "No sink of this cluster reads topic %s, so none was seen to take the resync up. If the sinks run apart, give their cluster with --sinks URL."
                .formatted(source.topic()));
  }

  private void requireHealthy(DeployedConnector source) {
    Optional<String> failure = connect.status(source.name()).flatMap(ConnectorStatus::failure);
    if (failure.isPresent()) {
      throw new CommandException(TerminalText.oneLine(source + " has failed: " + failure.get()));
    }
  }

  private void say(String line) {
    out.println(TerminalText.oneLine(line));
  }
}
