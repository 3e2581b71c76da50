package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends the copies whose rows are in the log. An end waits until the stream has passed the head that
 * the source had after the last row was read: whatever could have spoiled the rows has then
 * arrived, and has voided the copy.
 */
final class Backfill {
  private static final Logger LOG = LoggerFactory.getLogger(Backfill.class);

  private final Source source;
  private final CapturedTables tables;
  private final Journal journal;
  private final SnapshotJobs jobs;
  private final RetryPause pause;
  private boolean asking;

  Backfill(
      Source source, CapturedTables tables, Journal journal, SnapshotJobs jobs, RetryPause pause) {
    this.source = source;
    this.tables = tables;
    this.journal = journal;
    this.jobs = jobs;
    this.pause = pause;
  }

  void advance() {
    List<PendingSnapshot> headless = new ArrayList<>();
    Map<String, List<PendingSnapshot>> ready = new LinkedHashMap<>();
    for (PendingSnapshot copy : tables.copies()) {
      if (copy.head == null && copy.copiedAt != null) {
        headless.add(copy);
      } else if (isReady(copy)) {
        ready.computeIfAbsent(copy.table.family(), family -> new ArrayList<>()).add(copy);
      }
    }
    if (!headless.isEmpty() && !asking && pause.isOver()) {
      askForHead(headless);
    }
    if (!ready.isEmpty()) {
      tables.copies().stream()
          .filter(copy -> !isReady(copy))
          .forEach(copy -> ready.remove(copy.table.family()));
      ready.values().forEach(this::end);
    }
  }

  private boolean isReady(PendingSnapshot copy) {
    return copy.head != null && !copy.head.isAfter(journal.position());
  }

  private void askForHead(List<PendingSnapshot> copies) {
    asking = true;
    jobs.submit(
        source::head,
        head -> {
          asking = false;
          pause.reset();
          copies.forEach(copy -> copy.head = head);
        },
        failure -> {
          asking = false;
          pause.after("The source's position could not be read", failure);
        });
  }

  private void end(List<PendingSnapshot> family) {
    journal.heartbeat(Duration.ZERO);
    List<Table> ended = family.stream().map(this::catchUp).toList();
    ended.forEach(table -> tables.markStreaming(table.id(), table.fingerprint()));
    journal.write(new Entry.SnapshotEnd(ended, journal.position()));
    if (tables.pendingTables().isEmpty()) {
      LOG.info(
          "No table owes a copy at {}; {} are live",
          journal.position(),
          tables.streamingTables().size());
    }
  }

  /** Sends what was held back, and returns the description that it ends with. */
  private Table catchUp(PendingSnapshot copy) {
    Table pinned = requireNonNull(copy.copied);
    copy.held.drainAfter(
        requireNonNull(copy.copiedAt),
        entry -> {
          if (entry instanceof Entry.BackfillReshape reshape) {
            copy.copied = reshape.table();
          }
          journal.write(entry);
        });
    Table last = requireNonNull(copy.copied);
    if (!last.columns().equals(pinned.columns())) {
      LOG.warn(
          "The columns of {} changed while it was copied; the changes follow its rows",
          last.label());
    }
    return last;
  }
}
