package io.tailrace.core.source.snapshot;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Source;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.ChangeBuffer;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.PendingSnapshot.Stage;
import io.tailrace.core.source.state.PendingTables;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends the snapshots whose rows are in the log, by sending the changes that were buffered
 * meanwhile.
 *
 * <p>It first waits until the stream has passed the head that the source had after the last row was
 * read: whatever could have spoiled the rows has then arrived, and has aborted the snapshot.
 *
 * <p>It then sends a slice at a time, so that the other tables' transactions pass in between. Each
 * slice also makes up for what was buffered since the last, so the backlog always shrinks. A slice
 * splits no transaction of a table, because Debezium's format numbers the events within each.
 */
final class Backfill {
  private static final Logger LOG = LoggerFactory.getLogger(Backfill.class);

  private final Source source;
  private final CapturedTables tables;
  private final PendingTables pending;
  private final Journal journal;
  private final SnapshotJobs jobs;
  private final RetryPause pause;
  private boolean readingHead;
  private @Nullable Unfinished unfinished;

  /** The family that the last slice did not finish, and the backlog that it left. */
  private record Unfinished(String family, long backlog) {}

  Backfill(
      Source source, CapturedTables tables, Journal journal, SnapshotJobs jobs, RetryPause pause) {
    this.source = source;
    this.tables = tables;
    this.pending = tables.pending();
    this.journal = journal;
    this.jobs = jobs;
    this.pause = pause;
  }

  /** Returns whether another slice is due. */
  boolean advance() {
    if (!readingHead && pause.isOver() && !pending.in(Stage.READ).isEmpty()) {
      readHead(List.copyOf(pending.in(Stage.READ)));
    }
    pending.in(Stage.AWAITING_STREAM).stream()
        .takeWhile(snapshot -> !requireNonNull(snapshot.head).isAfter(journal.position()))
        .toList()
        .forEach(snapshot -> pending.move(snapshot, Stage.READY));
    return sendSlice();
  }

  private void readHead(List<PendingSnapshot> read) {
    readingHead = true;
    jobs.submit(
        source::head,
        head -> {
          readingHead = false;
          pause.reset();
          for (PendingSnapshot snapshot : read) {
            if (snapshot.stage() == Stage.READ) {
              snapshot.head = head;
              pending.move(snapshot, Stage.AWAITING_STREAM);
            }
          }
        },
        failure -> {
          readingHead = false;
          pause.after("The source's position could not be read", failure);
        });
  }

  private boolean sendSlice() {
    Unfinished last = unfinished;
    unfinished = null;
    for (long budget = journal.sliceLength(); budget > 0; ) {
      List<PendingSnapshot> family = pending.readyFamily();
      if (family.isEmpty()) {
        return false;
      }
      String name = family.get(0).table().family();
      long backlog = family.stream().mapToLong(snapshot -> snapshot.buffer.length()).sum();
      long counted =
          last != null && last.family().equals(name) ? Math.min(last.backlog(), backlog) : backlog;
      journal.heartbeat(Duration.ZERO);
      long left = send(family, backlog, counted - budget);
      if (left > 0) {
        unfinished = new Unfinished(name, left);
        break;
      }
      end(family);
      budget -= backlog;
    }
    return true;
  }

  /** Sends until the backlog is down to the goal, and returns what is left. */
  private long send(List<PendingSnapshot> family, long backlog, long goal) {
    long left = backlog;
    for (PendingSnapshot snapshot : family) {
      ChangeBuffer buffer = snapshot.buffer;
      long others = left - buffer.length();
      while (buffer.length() > 0 && others + buffer.length() > goal) {
        buffer.sendOldest(requireNonNull(snapshot.begin).position(), journal::write);
      }
      left = others + buffer.length();
    }
    return left;
  }

  private void end(List<PendingSnapshot> family) {
    List<Table> ended = family.stream().map(Backfill::finalDescription).toList();
    ended.forEach(table -> tables.markStreaming(table.id(), table.fingerprint()));
    journal.write(new Entry.SnapshotEnd(ended, journal.position()));
    if (pending.ids().isEmpty()) {
      LOG.info(
          "No copy is pending at {}; {} tables are live",
          journal.position(),
          tables.streamingTables().size());
    }
  }

  private static Table finalDescription(PendingSnapshot snapshot) {
    Table asRead = requireNonNull(snapshot.begin).table();
    Table last = snapshot.buffer.lastSentDescription().orElse(asRead);
    if (!last.columns().equals(asRead.columns())) {
      LOG.warn(
          "The columns of {} changed while it was copied; the changes follow its rows",
          last.label());
    }
    return last;
  }
}
