package io.tailrace.sink.postgres.metrics;

import io.tailrace.core.sink.api.Progress;
import io.tailrace.core.sink.api.TableState.Phase;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What one log's thread publishes for others to read. */
public final class LogMetrics {
  private static final Duration SHORT_BATCH = Duration.ofSeconds(1);

  private final RowCounts rows;
  private volatile @Nullable Long batchBegan;
  private volatile long deadLetters;
  private volatile boolean begun;
  private volatile @Nullable Progress progress;
  private volatile Map<Phase, Long> tables = Map.of();
  private volatile Map<String, TableCopy> copies = Map.of();
  private volatile Activity activity = Activity.CONNECTING;

  /** What the log's thread is doing. */
  public enum Activity {
    CONNECTING,
    /** Another writer has the log. */
    FENCED,
    /** It has a backlog, or is inside a source transaction. */
    APPLYING,
    /** Its last batch committed all that had arrived. */
    IDLE,
    /** There is a gap, a broken table or a foreign run. */
    FAULTY
  }

  /** {@code rows} is the task's total, which outlasts the assignment of any one log. */
  LogMetrics(RowCounts rows) {
    this.rows = rows;
  }

  public void applied(RowCounts committed) {
    committed.drainTo(rows);
  }

  /** Whether the log has begun, all that has arrived is committed, and no snapshot is under way. */
  boolean isCaughtUp() {
    Long since = batchBegan;
    boolean stalled = since != null && System.nanoTime() - since > SHORT_BATCH.toNanos();
    return activity == Activity.IDLE
        && !stalled
        && (begun || history().isPresent())
        && tables(Phase.COPYING) == 0;
  }

  /** For change events, which have no history to show that they have begun. */
  public void begin() {
    begun = true;
  }

  public void setDeadLetters(long letters) {
    deadLetters = letters;
  }

  public void reached(Progress committed, Map<Phase, Long> phaseCounts) {
    tables = phaseCounts;
    progress = committed;
  }

  public void setCopies(Map<String, TableCopy> byName) {
    copies = byName;
  }

  Map<String, TableCopy> copies() {
    return copies;
  }

  public void setActivity(Activity now) {
    activity = now;
    batchBegan = null;
  }

  /** Until the next {@link #setActivity}. Short batches leave the log caught up. */
  public void beginBatch() {
    batchBegan = System.nanoTime();
  }

  Activity activity() {
    return activity;
  }

  /** Empty until the target has been reached. */
  public Optional<Progress> progress() {
    return Optional.ofNullable(progress);
  }

  Optional<Progress.History> history() {
    return progress().map(Progress::history);
  }

  long tables(Phase phase) {
    return tables.getOrDefault(phase, 0L);
  }

  public long deadLetters() {
    return deadLetters;
  }
}
