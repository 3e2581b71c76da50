package io.tailrace.core.sink;

import static java.util.Objects.requireNonNullElse;

import io.tailrace.core.log.Entry;
import io.tailrace.core.log.EntryReader;
import io.tailrace.core.log.Frame;
import io.tailrace.core.log.LockBudget;
import io.tailrace.core.model.RowLimit;
import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.TableState;
import io.tailrace.core.sink.api.Target;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows one log into a {@link Target}: picks the run, drops repeated and foreign frames, notices
 * gaps, and ends the target's transactions only where a restart can take the log up again.
 *
 * <p>After any exception it is spent. Roll the target back, and make a new one from what is stored.
 */
public final class LogFollower {
  private static final Logger LOG = LoggerFactory.getLogger(LogFollower.class);

  /** A first frame can come again only by a producer's retry, which is never many runs late. */
  private static final int RUNS_REMEMBERED = 32;

  private static final String REMEDY =
      " Run `tailrace resync` to copy afresh, then restart this task.";

  private static final String MISSED_CHANGES =
      "The source sends changes for tables that this target lacks, or has as of an earlier position.";

  private static final int TABLES_NAMED = 20;

  private final String topic;
  private final Target target;
  private final TableStateCache tables;
  private final SourceArbiter arbiter;
  private final SkipPlan skipPlan;
  private final LockBudget load = new LockBudget();
  private final EntryReader reader = new EntryReader();
  private EntryApplier applier;
  private Progress committed;
  private long nextOffset;
  private List<String> runs;
  private long sequence;
  private @Nullable String gap;
  private @Nullable String foreign;

  // The last entry that was begun, as a LogPoint.
  private long frameOffset;
  private int entries = Integer.MAX_VALUE;

  /** The frames since the last commit are the beginning of one unit or entry. */
  private boolean spanning;

  /** Schema work since the last commit: it holds locks, and a new enum label is not usable yet. */
  private boolean structural;

  public LogFollower(
      String topic,
      Target target,
      Progress stored,
      Map<String, TableState> tableStates,
      SkipPlan skipPlan) {
    Progress from = skipPlan.from(stored);
    this.skipPlan = skipPlan;
    this.topic = topic;
    this.target = target;
    this.tables = new TableStateCache(tableStates);
    this.applier = new EntryApplier(target, tables, this::exclusion, stored.history());
    this.arbiter = new SourceArbiter(from.rivals());
    this.committed = stored;
    this.nextOffset = from.nextOffset();
    this.frameOffset = nextOffset - 1;
    this.runs = from.runs();
    this.sequence = from.sequence();
    this.gap = from.gap();
  }

  /**
   * Breaks the tables that the detours leave out, and commits. It must precede the first record,
   * and may follow any commit.
   *
   * @param lost more tables to break, with their causes
   */
  public void breakTables(Map<String, String> lost) throws SQLException {
    Map<String, String> causes = skipPlan.causes(point());
    causes.putAll(lost);
    for (Map.Entry<String, String> table : causes.entrySet()) {
      if (tables.of(table.getKey()).phase() != TableState.Phase.GONE) {
        applier.breakTable(table.getKey(), table.getValue());
      }
    }
    flush();
  }

  /** The last entry that was begun. A failure concerns that one, or rows before it. */
  public LogPoint point() {
    return new LogPoint(frameOffset, entries);
  }

  private Optional<String> exclusion(String table) {
    return skipPlan.cause(table, point());
  }

  /**
   * Takes the next record of the log. Its Kafka offset is stored, but decides nothing.
   *
   * @param recent it was written after the task started
   */
  public void accept(long offset, @Nullable Object value, boolean recent) throws SQLException {
    try {
      Frame frame = Frame.from(value);
      if (!isRivals(frame, recent) && isNext(frame, offset)) {
        if (frame.end() == Frame.End.MORE && reader.unfinishedLength() > RowLimit.BYTES) {
          throw RowLimit.exceeded(
              "The row or description at offset " + offset + " of topic " + topic);
        }
        apply(frame, offset);
      }
    } catch (IllegalArgumentException e) {
      throw new DataException(
          "The record at offset "
              + offset
              + " of topic "
              + topic
              + " cannot be read: "
              + e.getMessage()
              + ". If it does not belong there, move the sink's offset past it; should that leave"
              + " a gap, the sink will say so.",
          e);
    }
    nextOffset = offset + 1;
    if (structural || load.isFull()) {
      flush();
    }
  }

  /** Commits what has been accepted, unless a unit is unfinished. */
  public void flush() throws SQLException {
    Progress progress =
        new Progress(nextOffset, runs, sequence, gap, applier.history(), arbiter.runs());
    if (!spanning && (tables.hasChanges() || !progress.equals(committed))) {
      target.commit(progress, tables.changes());
      tables.commit();
      committed = progress;
      structural = false;
      load.clear();
    }
  }

  public Progress committed() {
    return committed;
  }

  /** The ids of the tables whose changes arrive but cannot be applied, as of the last commit. */
  public Set<String> brokenTables() {
    return tables.broken();
  }

  /** Names both sources, if a second one writes the log. A later resync may still settle it. */
  public Optional<String> sourceConflict() {
    return arbiter.fault(topic, applier.history());
  }

  /** Why the target is not following its source. A later frame may still mend it. */
  public Optional<String> fault() {
    if (gap != null || foreign != null) {
      return Optional.of((gap != null ? gap : foreign) + REMEDY);
    }
    return brokenTables().isEmpty() ? Optional.empty() : Optional.of(describeBroken());
  }

  private String describeBroken() {
    List<String> named = brokenTables().stream().sorted().limit(TABLES_NAMED).toList();
    return ("Topic %s has broken tables: %s (%d in all). %s Mend the cause, run `tailrace resync`"
            + " for them, and restart this task. Dropping or excluding a table ends this too.")
        .formatted(
            topic,
            named.stream().map(target::label).collect(Collectors.joining(", ")),
            brokenTables().size(),
            named.stream()
                .map(table -> requireNonNullElse(tables.of(table).cause(), MISSED_CHANGES))
                .distinct()
                .collect(Collectors.joining(" ")));
  }

  /** The limit on a connector's tables keeps a run's first entry within its first frame. */
  private boolean isRivals(Frame frame, boolean recent) {
    if (arbiter.wrote(frame.run(), recent)) {
      return true;
    }
    Progress.History history = applier.history();
    if (frame.sequence() > 0 || history == null || runs.contains(frame.run())) {
      return false;
    }
    EntryReader first = new EntryReader();
    first.add(frame.body());
    return first.next() instanceof Entry.Start start
        && !arbiter.admit(frame.run(), start, runs.get(runs.size() - 1), history);
  }

  private boolean isNext(Frame frame, long offset) throws SQLException {
    if (frame.sequence() == 0 && !runs.contains(frame.run())) {
      dropUnfinished();
      // Before the run changes, so that the commit is one from which the old run could go on.
      flush();
      runs =
          Stream.concat(runs.stream(), Stream.of(frame.run()))
              .skip(Math.max(0, runs.size() + 1 - RUNS_REMEMBERED))
              .toList();
      sequence = -1;
      gap = null;
    }
    if (runs.isEmpty() || !frame.run().equals(runs.get(runs.size() - 1))) {
      foreign = describeForeign(frame);
      return false;
    }
    foreign = null;
    if (gap == null && frame.sequence() > sequence + 1) {
      dropUnfinished();
      gap = describeGap(frame, offset);
      LOG.warn("{} Nothing more of this run is applied", gap);
    }
    return gap == null && frame.sequence() == sequence + 1;
  }

  private void apply(Frame frame, long offset) throws SQLException {
    if (frame.end() == Frame.End.ABORT) {
      dropUnfinished();
    } else {
      if (frame.end() == Frame.End.MORE && frame.sequence() > 0) {
        flush();
      }
      reader.add(frame.body());
      for (Entry entry = reader.next(); entry != null; entry = reader.next()) {
        if (!isRowWork(entry)) {
          target.flush();
          structural = true;
        }
        entries = frameOffset == offset ? entries + 1 : 1;
        frameOffset = offset;
        load.add(entry);
        applier.apply(entry);
      }
      spanning = frame.end() == Frame.End.MORE;
      if (!spanning) {
        if (applier.isInUnit() || !reader.isAtBoundary()) {
          throw new IllegalArgumentException("it ends in the middle of a unit or an entry");
        }
        reader.reset();
      }
    }
    sequence = frame.sequence();
  }

  private static boolean isRowWork(Entry entry) {
    return entry instanceof Entry.Write
        || entry instanceof Entry.Begin
        || entry instanceof Entry.Commit
        || entry instanceof Entry.SnapshotRows
        || entry instanceof Entry.BackfillWrite;
  }

  /** A commit precedes the frames of a large unit, so a rollback takes back just that unit. */
  private void dropUnfinished() throws SQLException {
    if (spanning) {
      spanning = false;
      target.rollback();
      tables.rollback();
      reader.reset();
      applier = new EntryApplier(target, tables, this::exclusion, committed.history());
    }
  }

  private String describeGap(Frame frame, long offset) {
    return "Topic "
        + topic
        + " lacks frames "
        + (sequence + 1)
        + " to "
        + (frame.sequence() - 1)
        + " of the source's run, before offset "
        + offset
        + ": they expired before they were read, the topic was compacted, or their send failed.";
  }

  private String describeForeign(Frame frame) {
    return runs.contains(frame.run())
        ? "Topic "
            + topic
            + " is written by a source task that a later one has replaced. Check that only one"
            + " connector has this topic.prefix."
        : "Topic "
            + topic
            + " no longer holds the first frame of the source's run: it expired before this sink"
            + " read it.";
  }
}
