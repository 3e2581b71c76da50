package io.tailrace.core.source;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Table;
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
final class CopyEnder {
  private static final Logger LOG = LoggerFactory.getLogger(CopyEnder.class);

  private final Source source;
  private final Tables tables;
  private final Journal journal;
  private final Jobs jobs;
  private final Pause pause;
  private boolean asking;

  CopyEnder(Source source, Tables tables, Journal journal, Jobs jobs, Pause pause) {
    this.source = source;
    this.tables = tables;
    this.journal = journal;
    this.jobs = jobs;
    this.pause = pause;
  }

  void advance() {
    List<Copy> headless = new ArrayList<>();
    Map<String, List<Copy>> ready = new LinkedHashMap<>();
    for (Copy copy : tables.copies()) {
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

  private boolean isReady(Copy copy) {
    return copy.head != null && !copy.head.isAfter(journal.position());
  }

  private void askForHead(List<Copy> copies) {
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

  private void end(List<Copy> family) {
    journal.heartbeat(Duration.ZERO);
    List<Table> ended = family.stream().map(this::catchUp).toList();
    ended.forEach(table -> tables.finish(table.id(), table.fingerprint()));
    journal.write(new Entry.SnapshotEnd(ended, journal.position()));
    if (tables.owing().isEmpty()) {
      LOG.info(
          "No table owes a copy at {}; {} are live", journal.position(), tables.finished().size());
    }
  }

  /** Sends what was held back, and returns the description that it ends with. */
  private Table catchUp(Copy copy) {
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
