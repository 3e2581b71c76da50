package io.tailrace.core.source.api;

import io.tailrace.core.model.Change;
import io.tailrace.core.model.Position;
import io.tailrace.core.spool.Spool;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** The figures of one source task, written by its threads and read by JMX. */
public final class SourceMetrics implements SourceMetricsMXBean {
  private final Spool spool;
  private final AtomicLongArray changes = new AtomicLongArray(Change.Operation.values().length);
  private final AtomicLong copiedRows = new AtomicLong();
  private final AtomicLong retries = new AtomicLong();
  private volatile @Nullable Position head;
  private volatile @Nullable Position read;
  private volatile @Nullable Position changed;
  private volatile @Nullable Position durable;
  private volatile long readMicros;
  private volatile long retainedBytes = -1;
  private volatile int streaming;
  private volatile int pending;

  public SourceMetrics(Spool spool) {
    this.spool = spool;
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

  public void tables(int streaming, int pending) {
    this.streaming = streaming;
    this.pending = pending;
  }

  public void count(Change.Operation operation) {
    changes.incrementAndGet(operation.ordinal());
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
    return pending == 0 && readAll() && last != null && stored != null && !last.isAfter(stored);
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
    return changes.get(operation.ordinal());
  }

  @Override
  public long getCopiedRows() {
    return copiedRows.get();
  }

  @Override
  public int getFinishedTables() {
    return streaming;
  }

  @Override
  public int getTablesOwingCopy() {
    return pending;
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
