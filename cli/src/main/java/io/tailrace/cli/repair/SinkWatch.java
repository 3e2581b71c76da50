package io.tailrace.cli.repair;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.cli.config.DeployedConnector;
import io.tailrace.cli.control.CommandException;
import io.tailrace.cli.control.Deadline;
import io.tailrace.cli.control.TerminalText;
import io.tailrace.cli.database.FollowedLog;
import io.tailrace.cli.database.SinkProgress;
import io.tailrace.cli.database.TableProgress;
import io.tailrace.cli.rest.ConnectClient;
import io.tailrace.cli.rest.ConnectorStatus;
import io.tailrace.core.log.OutputMark;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows one sink from the moment that a resync is in its topic, and restarts it if it fails. */
final class SinkWatch {
  /** A small snapshot ends in this time, and so shows whether the target takes its rows. */
  private static final Duration AFTER_THE_START = Duration.ofSeconds(5);

  private final ConnectClient connect;
  private final DeployedConnector sink;
  private final DeployedConnector source;
  private final NamedTables tables;
  private final PrintWriter out;
  private final Optional<String> halted;
  private final Set<String> failures = new HashSet<>();

  /** The first that was seen: a sink that lags would never reach the source's latest. */
  private Optional<OutputMark> mark = Optional.empty();

  private @Nullable Deadline enough;
  private ResyncOutcome atTimeout;

  SinkWatch(
      ConnectClient connect,
      DeployedConnector sink,
      DeployedConnector source,
      NamedTables tables,
      PrintWriter out) {
    this.connect = connect;
    this.sink = sink;
    this.source = source;
    this.tables = tables;
    this.out = out;
    this.halted = connect.status(sink.name()).flatMap(ConnectorStatus::halt);
    this.atTimeout = notYet("it has not been asked yet");
  }

  /** The outcome, if there is one yet. */
  Optional<ResyncOutcome> poll(ResyncRequest.Receipt receipt) {
    if (halted.isPresent()) {
      return Optional.of(
          ResyncOutcome.notTakenUp(
              "%s is %s, so it has not taken the resync up. The request stands: resume it."
                  .formatted(sink, halted.get())));
    }
    Optional<ConnectorStatus> status = connect.status(sink.name());
    Optional<String> failure = status.flatMap(ConnectorStatus::failure);
    if (failure.isPresent()) {
      return restartAfter(failure.get());
    }
    if (status.filter(ConnectorStatus::isRunning).isEmpty()) {
      return await(
          "it is "
              + status.map(ConnectorStatus::state).orElse("unassigned").toLowerCase(Locale.ROOT));
    }
    SinkProgress progress;
    try {
      progress = SinkProgress.read(connect, sink);
    } catch (CommandException e) {
      return await("its progress is unknown. " + e.getMessage());
    }
    return source.writesEvents() ? judgeEvents(progress, receipt) : judgeLog(progress, receipt);
  }

  /** The outcome if the time to wait ends now. */
  ResyncOutcome atTimeout() {
    return atTimeout;
  }

  /**
   * With the snapshot in its log, a sink gets past all that it can. So no failure is tried twice.
   */
  private Optional<ResyncOutcome> restartAfter(String failure) {
    if (!failures.add(failure)) {
      return Optional.of(ResyncOutcome.notTakenUp(sink + " has failed again: " + failure));
    }
    connect.startAfresh(sink.name());
    out.println(TerminalText.oneLine("Restarted " + sink + ", which had failed."));
    return await("it was restarted after this failure: " + failure);
  }

  private Optional<ResyncOutcome> judgeLog(SinkProgress progress, ResyncRequest.Receipt receipt) {
    if (receipt.mark().isEmpty()) {
      return Optional.of(
          ResyncOutcome.notTakenUp(
              "The plugin of %s is too old to tell when %s has the copy. See 'tailrace status'."
                  .formatted(source, sink)));
    }
    mark = mark.or(receipt::mark);
    FollowedLog log = progress.log(source.topic()).filter(FollowedLog::connected).orElse(null);
    if (log == null) {
      return await("it is not applying topic " + source.topic());
    }
    // A run may end with a gap before the mark, or before its first frame has left.
    if (Stream.of(mark, receipt.mark()).flatMap(Optional::stream).noneMatch(log::hasReached)) {
      return await(requireNonNullElse(log.gap(), "it is still applying what precedes the copy"));
    }
    boolean copying = log.count(TableProgress::isCopying) > 0;
    boolean waiting = receipt.hasPendingSnapshots() && log.count(TableProgress::awaitsCopy) > 0;
    boolean copied = log.count(TableProgress::isLive) > receipt.offset().finished().size();
    Predicate<String> named = tables.in(log, receipt.hasPendingSnapshots());
    List<String> broken = log.breakages(named);
    if (receipt.hasPendingSnapshots() && !copying && !copied && broken.isEmpty()) {
      return await("no copy has begun");
    }
    List<String> lines = new ArrayList<>(broken);
    List<String> others = log.breakages(named.negate());
    if (!others.isEmpty()) {
      lines.add(sink + " has broken tables that were not named, and fails if they stay so.");
      lines.addAll(others);
    }
    if (broken.isEmpty() && log.deadLetters() > 0 && !copying && !waiting) {
      lines.add(
          "%s has %s in quarantine. See 'tailrace quarantine'."
              .formatted(sink, TerminalText.count(log.deadLetters(), "change")));
    }
    return settle(
        new ResyncOutcome(broken.isEmpty() ? ResyncOutcome.TAKEN_UP : ResyncOutcome.FOUND, lines),
        !copying && !waiting);
  }

  /** Events have no order across topics, so a sink that has the rows may yet fail on another. */
  private Optional<ResyncOutcome> judgeEvents(
      SinkProgress progress, ResyncRequest.Receipt receipt) {
    mark = mark.or(() -> receipt.mark().filter(rows -> sink.reads(rows.stream())));
    boolean begun =
        mark.map(rows -> progress.newestEvents().getOrDefault(rows.stream(), 0L) >= rows.count())
            .orElse(!receipt.hasPendingSnapshots());
    return begun
        ? settle(new ResyncOutcome(ResyncOutcome.TAKEN_UP, List.of()), false)
        : await("it has applied none of the copied rows");
  }

  private Optional<ResyncOutcome> settle(ResyncOutcome outcome, boolean ended) {
    atTimeout = outcome;
    if (enough == null) {
      enough = Deadline.after(AFTER_THE_START);
    }
    return ended || enough.hasPassed() ? Optional.of(outcome) : Optional.empty();
  }

  private Optional<ResyncOutcome> await(String reason) {
    atTimeout = notYet(reason);
    enough = null;
    return Optional.empty();
  }

  private ResyncOutcome notYet(String reason) {
    return new ResyncOutcome(
        ResyncOutcome.NOT_TAKEN_UP,
        List.of(
            sink + " has not taken the resync up in time: " + reason,
            "The request stands; 'tailrace status' shows how it goes on."));
  }
}
