package io.tailrace.core.source.run;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.SourceOffset;
import io.tailrace.core.model.BrokenTableException;
import io.tailrace.core.model.Change;
import io.tailrace.core.model.Description;
import io.tailrace.core.model.Description.Dropped.Keep;
import io.tailrace.core.model.Layout;
import io.tailrace.core.model.Position;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.model.Table;
import io.tailrace.core.source.api.Feed;
import io.tailrace.core.source.api.SourceMetrics;
import io.tailrace.core.source.snapshot.SnapshotCoordinator;
import io.tailrace.core.source.state.Breakage;
import io.tailrace.core.source.state.CapturedTables;
import io.tailrace.core.source.state.Journal;
import io.tailrace.core.source.state.PendingSnapshot;
import io.tailrace.core.source.state.RoutedPartitions;
import io.tailrace.core.source.state.TableBreaker;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Routes what a source reads during one run: to the log for finished tables, to the spool for those
 * that owe a copy.
 */
final class Run implements Feed {
  private static final Logger LOG = LoggerFactory.getLogger(Run.class);

  private final CapturedTables tables;
  private final RoutedPartitions families;
  private final Journal journal;
  private final SnapshotCoordinator copier;
  private final TableBreaker breaker;
  private final SourceMetrics metrics;

  /** How the tables that the open unit has touched stood before it, for an abort. */
  private final Map<String, Standing> undo = new LinkedHashMap<>();

  private record Standing(
      @Nullable String fingerprint, @Nullable Table owed, @Nullable Breakage breakage) {}

  Run(
      CapturedTables tables,
      Journal journal,
      SnapshotCoordinator copier,
      TableBreaker breaker,
      SourceMetrics metrics) {
    this.tables = tables;
    this.families = new RoutedPartitions(tables);
    this.journal = journal;
    this.copier = copier;
    this.breaker = breaker;
    this.metrics = metrics;
  }

  @Override
  public void begin(Position end, Instant time, long transaction) {
    journal.begin(end, time, transaction);
  }

  @Override
  public void change(Change change) {
    String table = change.layout().table();
    Entry.Begin unit = openUnit();
    try {
      RowLimit.check(change.layout(), change.row().text());
      if (change.before() != null) {
        RowLimit.check(change.layout(), change.before().text());
      }
    } catch (BrokenTableException e) {
      unreadable(table, change.layout().label(), e.getMessage());
      return;
    }
    PendingSnapshot copy = tables.copy(table);
    if (copy != null) {
      remember(table);
      copy.held.add(change, unit);
      journal.supersede(new Entry.Write(change));
    } else if (tables.fingerprint(table) != null) {
      families.written(table);
      journal.write(new Entry.Write(change));
    } else {
      return;
    }
    metrics.count(change.operation());
  }

  @Override
  public void truncate(List<Layout> emptied) {
    copyAgain(
        families.partlyAmong(emptied.stream().map(Layout::table).toList()),
        "some of them were truncated");
    List<Layout> finished = new ArrayList<>();
    for (Layout layout : emptied) {
      PendingSnapshot copy = tables.copy(layout.table());
      if (copy != null) {
        invalidate(copy.table, "it was truncated during its copy");
        journal.supersede(new Entry.Truncate(List.of(layout)));
      } else if (tables.fingerprint(layout.table()) != null) {
        finished.add(layout);
      }
    }
    if (!finished.isEmpty()) {
      journal.write(new Entry.Truncate(finished));
    }
  }

  @Override
  public void commit() {
    boolean hadChanges = journal.commit();
    undo.clear();
    metrics.read(journal.position(), journal.micros(), hadChanges);
  }

  @Override
  public void advance(Position position) {
    journal.advance(position);
    metrics.read(journal.position(), journal.micros(), false);
  }

  @Override
  public void describe(List<? extends Description> descriptions) {
    if (descriptions.isEmpty()) {
      return;
    }
    copyAgain(families.regroupedBy(descriptions), "a partition was attached, detached or dropped");
    Entry.Begin unit = journal.unit();
    if (unit == null) {
      for (Description description : descriptions) {
        // Without a position it cannot be placed among the held-back changes.
        PendingSnapshot copy = tables.copy(description.id());
        if (copy != null && description instanceof Table table && !table.equals(copy.table)) {
          invalidate(table, "source schema changed during the snapshot");
        }
      }
    }
    for (Description description : descriptions) {
      copier.described(description.id(), unit == null ? null : unit.position());
      track(description, unit);
    }
    journal.write(new Entry.Describe(List.copyOf(descriptions)));
  }

  private void track(Description description, Entry.@Nullable Begin unit) {
    String id = description.id();
    remember(id);
    if (description instanceof Description.Dropped) {
      tables.remove(id);
    } else if (description instanceof Table table) {
      PendingSnapshot copy = tables.copy(id);
      if (copy != null && unit != null) {
        copy.table = table;
        copy.held.add(table, unit);
      } else if (tables.fingerprint(id) != null) {
        tables.markStreaming(id, table.fingerprint());
      }
    }
  }

  @Override
  public void created(Table table) {
    openUnit();
    // The catalog at the run's start is ahead of the stream, so a copy may be owed already.
    if (tables.copy(table.id()) != null
        || tables.fingerprint(table.id()) != null
        || tables.breakage(table.id()) != null) {
      return;
    }
    if (families.admit(table)) {
      remember(table.id());
      tables.markStreaming(table.id(), table.fingerprint());
      journal.write(new Entry.Create(table.id()));
    } else {
      invalidate(table, "rows of the other partitions may belong in it on the target");
    }
  }

  @Override
  public void invalidate(Table table, String reason) {
    PendingSnapshot earlier = tables.copy(table.id());
    if (earlier == null || earlier.batch != null) {
      LOG.info("Copying the table {} because {}", table.label(), reason);
    }
    copyAgain(families.relatives(table), table.label() + " is copied");
    owe(table);
  }

  /**
   * Until a snapshot describes these finished tables, no more than id and fingerprint is needed.
   */
  private void copyAgain(Set<String> partitions, String reason) {
    if (!partitions.isEmpty()) {
      LOG.info(
          "Copying {} partition(s), whose rows the target routes through their parent, because {}",
          partitions.size(),
          reason);
    }
    for (String id : partitions) {
      String fingerprint = requireNonNull(tables.fingerprint(id));
      owe(Table.plain(id, "oid", id, List.of(), List.of(), fingerprint));
    }
  }

  private void owe(Table table) {
    Entry.Begin unit = journal.unit();
    PendingSnapshot earlier = tables.copy(table.id());
    remember(table.id());
    PendingSnapshot copy =
        tables.markPending(table, unit == null ? position() : unit.position(), position());
    if (unit != null && earlier != null && earlier.batch != null && !earlier.batch.isAnnounced()) {
      // That snapshot may lie after this unit, and then it still serves.
      copy.batch = earlier.batch;
    }
    journal.write(new Entry.Stale(table.id()));
  }

  @Override
  public void confirmSchema(String table) {
    if (tables.fingerprint(table) != null) {
      journal.write(new Entry.SchemaConfirmed(table));
    }
  }

  @Override
  public void markBroken(String table, String name, String cause) {
    remember(table);
    breaker.breakTable(table, new Breakage(name, cause, false));
  }

  @Override
  public void readmit(Table table) {
    Breakage breakage = tables.breakage(table.id());
    if (breakage != null && !breakage.inRows()) {
      invalidate(table, "what had broken it is gone");
    }
  }

  @Override
  public void unreadable(String table, String name, String cause) {
    Entry.Begin unit = openUnit();
    PendingSnapshot copy = tables.copy(table);
    if (copy != null && (copy.batch == null || !copy.batch.isAnnounced())) {
      if (unit.position().isAfter(copy.since)) {
        invalidate(copy.table, "one of its changes cannot be read");
      }
    } else if (copy != null || tables.fingerprint(table) != null) {
      remember(table);
      breaker.breakTable(table, new Breakage(name, cause, true));
    }
  }

  @Override
  public void forget(String table) {
    Set<String> rest = families.partlyAmong(List.of(table));
    rest.remove(table);
    copyAgain(rest, "another has left the selection");
    remember(table);
    boolean broken = tables.breakage(table) != null;
    if (tables.remove(table)) {
      // The target has no use for the state of a broken table, whose rows are as of no position.
      journal.write(
          broken
              ? new Entry.Describe(List.of(new Description.Dropped(table, Keep.UNTIL_REPLACED)))
              : new Entry.Stale(table));
    }
  }

  @Override
  public void note(String key, String value) {
    journal.note(key, value);
  }

  @Override
  public Position position() {
    return journal.position();
  }

  @Override
  public Optional<String> fingerprint(String table) {
    return Optional.ofNullable(tables.fingerprint(table));
  }

  @Override
  public Set<String> streamingTables() {
    return tables.streamingTables();
  }

  @Override
  public Set<String> pendingTables() {
    return tables.pendingTables();
  }

  @Override
  public Set<String> brokenTables() {
    return tables.broken();
  }

  /** Whether nothing that the source had logged before the run began can still stop a copy. */
  boolean isPastBacklog() {
    return pendingTables().isEmpty() || copier.hasReachedASnapshot();
  }

  boolean isInUnit() {
    return journal.unit() != null;
  }

  /** Does what waits for a gap between units, and sends what is whole. */
  void settle(Duration heartbeatInterval) throws SQLException {
    if (!isInUnit()) {
      copier.advance();
      journal.heartbeat(heartbeatInterval);
    }
    journal.flush();
    metrics.tables(tables.streamingTables().size(), tables.pendingTables().size());
  }

  /** Takes back the open unit, and returns the offset from which the stream must go on. */
  SourceOffset interrupt() {
    if (isInUnit()) {
      journal.abort();
      List<String> voided = new ArrayList<>();
      undo.forEach(
          (id, before) -> {
            if (before.fingerprint() != null) {
              tables.markStreaming(id, before.fingerprint());
            } else if (before.owed() != null) {
              tables.markPending(before.owed(), position(), position());
              voided.add(id);
            } else if (before.breakage() != null) {
              tables.markBroken(id, before.breakage());
            } else {
              tables.remove(id);
            }
          });
      undo.clear();
      families.unitAborted();
      copier.unitAborted(position());
      voided.forEach(id -> journal.write(new Entry.Stale(id)));
    }
    journal.heartbeat(Duration.ZERO);
    journal.flush();
    return journal.offset();
  }

  void close() {
    copier.close();
    List.copyOf(tables.pendingTables()).forEach(tables::remove);
  }

  private void remember(String table) {
    if (isInUnit() && !undo.containsKey(table)) {
      PendingSnapshot copy = tables.copy(table);
      undo.put(
          table,
          new Standing(
              tables.fingerprint(table), copy == null ? null : copy.table, tables.breakage(table)));
    }
  }

  private Entry.Begin openUnit() {
    return requireNonNull(journal.unit(), "no unit is open");
  }
}
