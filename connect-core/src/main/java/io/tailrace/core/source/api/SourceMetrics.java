package io.tailrace.core.source.api;

import static java.util.Objects.requireNonNull;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Position;
import io.tailrace.core.spool.Spool;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The figures of one source task, written by its threads and read by JMX. */
public final class SourceMetrics implements SourceMetricsMXBean {
  private final Spool spool;
  private final Map<Change.Operation, AtomicLong> changes = new EnumMap<>(Change.Operation.class);
  private final AtomicLong copiedRows = new AtomicLong();
  private final AtomicLong retries = new AtomicLong();
  private volatile @Nullable Position head;
  private volatile @Nullable Position read;
  private volatile @Nullable Position changed;
  private volatile @Nullable Position durable;
  private volatile long readMicros;
  private volatile long retainedBytes = -1;
  private volatile int finished;
  private volatile int owing;

  public SourceMetrics(Spool spool) {
    this.spool = spool;
    for (Change.Operation operation : Change.Operation.values()) {
      changes.put(operation, new AtomicLong());
    }
  }

  /** For a source that can tell how far its database is ahead of the stream. */
  public void sawHead(Position position) {
    head = position;
  }

  public void sawRetained(long bytes) {
    retainedBytes = bytes;
  }

  public void opened(Position position) {
    head = null;
    read = position;
    changed = position;
    durable = position;
  }

  public void read(Position position, long micros, boolean hadChanges) {
    read = position;
    readMicros = micros;
    if (hadChanges) {
      changed = position;
    }
  }

  public void durable(Position position) {
    durable = position;
  }

  public void tables(int finished, int owing) {
    this.finished = finished;
    this.owing = owing;
  }

  public void count(Change.Operation operation) {
    requireNonNull(changes.get(operation)).incrementAndGet();
  }

  public void copied(long rows) {
    copiedRows.addAndGet(rows);
  }

  public void retried() {
    retries.incrementAndGet();
  }

  private @Nullable Position source() {
    Position known = head;
    Position reached = read;
    return known == null || reached == null ? reached : Position.max(known, reached);
  }

  private boolean readAll() {
    return read != null && Objects.equals(read, source());
  }

  @Override
  public String getSourcePosition() {
    return Objects.toString(source(), "");
  }

  @Override
  public String getDurablePosition() {
    return Objects.toString(durable, "");
  }

  @Override
  public long getLag() {
    Position source = source();
    Position stored = durable;
    return source == null || stored == null ? -1 : Math.max(0, source.major() - stored.major());
  }

  @Override
  public double getLagSeconds() {
    if (readAll()) {
      return 0;
    }
    return readMicros == 0 ? -1 : Math.max(0, System.currentTimeMillis() / 1e3 - readMicros / 1e6);
  }

  @Override
  public boolean isCaughtUp() {
    Position last = changed;
    Position stored = durable;
    return owing == 0 && readAll() && last != null && stored != null && !last.isAfter(stored);
  }

  @Override
  public long getRetainedBytes() {
    return retainedBytes;
  }

  @Override
  public long getInserts() {
    return total(Change.Operation.INSERT);
  }

  @Override
  public long getUpdates() {
    return total(Change.Operation.UPDATE);
  }

  @Override
  public long getUpserts() {
    return total(Change.Operation.UPSERT);
  }

  @Override
  public long getDeletes() {
    return total(Change.Operation.DELETE) + total(Change.Operation.DELETE_IF_PRESENT);
  }

  private long total(Change.Operation operation) {
    return requireNonNull(changes.get(operation)).get();
  }

  @Override
  public long getCopiedRows() {
    return copiedRows.get();
  }

  @Override
  public int getFinishedTables() {
    return finished;
  }

  @Override
  public int getTablesOwingCopy() {
    return owing;
  }

  @Override
  public long getSpoolBytes() {
    return spool.bytesOnDisk();
  }

  @Override
  public long getRetries() {
    return retries.get();
  }
}
