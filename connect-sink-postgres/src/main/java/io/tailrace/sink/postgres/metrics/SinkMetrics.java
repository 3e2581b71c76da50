package io.tailrace.sink.postgres.metrics;

import io.tailrace.core.model.Change.Operation;
import io.tailrace.core.sink.api.TableState.Phase;
import io.tailrace.sink.postgres.metrics.LogMetrics.Activity;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;

/** Sums up the logs of one task. */
public final class SinkMetrics implements SinkMetricsMXBean {
  private final Map<String, LogMetrics> logs = new ConcurrentSkipListMap<>();
  private final RowCounts rows = new RowCounts();
  private final AtomicLong retries = new AtomicLong();
  private volatile boolean chunksConnected = true;
  private volatile boolean chunksLoading;

  public LogMetrics add(String topic) {
    LogMetrics log = new LogMetrics(rows);
    logs.put(topic, log);
    return log;
  }

  public void remove(String topic) {
    logs.remove(topic);
  }

  /** Rows that were loaded from other partitions than a log's. */
  public void copied(long count) {
    rows.addCopied(count);
  }

  /** The state of the session that looks for chunks in the task's other partitions. */
  public void setChunks(boolean connected, boolean loading) {
    chunksConnected = connected;
    chunksLoading = loading;
  }

  public void retried() {
    retries.incrementAndGet();
  }

  @Override
  public String getDurablePosition() {
    StringJoiner positions = new StringJoiner(", ");
    logs.forEach(
        (topic, log) ->
            log.history()
                .ifPresent(
                    at -> positions.add((logs.size() > 1 ? topic + "=" : "") + at.position())));
    return positions.toString();
  }

  @Override
  public double getLagSeconds() {
    double now = System.currentTimeMillis() / 1e3;
    return logs.values().stream()
        .flatMap(log -> log.history().stream())
        .filter(history -> history.micros() > 0)
        .mapToDouble(history -> Math.max(0, now - history.micros() / 1e6))
        .max()
        .orElse(-1);
  }

  @Override
  public boolean isCaughtUp() {
    return !chunksLoading && logs.values().stream().allMatch(LogMetrics::isCaughtUp);
  }

  @Override
  public boolean isConnected() {
    return chunksConnected && count(Activity.CONNECTING) + count(Activity.FENCED) == 0;
  }

  @Override
  public int getFaults() {
    return count(Activity.FAULTY) + count(Activity.FENCED);
  }

  @Override
  public long getInserts() {
    return rows.of(Operation.INSERT);
  }

  @Override
  public long getUpdates() {
    return rows.of(Operation.UPDATE);
  }

  @Override
  public long getUpserts() {
    return rows.of(Operation.UPSERT);
  }

  @Override
  public long getDeletes() {
    return rows.of(Operation.DELETE) + rows.of(Operation.DELETE_IF_PRESENT);
  }

  @Override
  public long getCopiedRows() {
    return rows.copied();
  }

  @Override
  public Map<String, TableCopy> getCopies() {
    Map<String, TableCopy> copies = new HashMap<>();
    logs.forEach(
        (topic, log) -> log.copies().forEach((name, copy) -> copies.put(topic + '/' + name, copy)));
    return copies;
  }

  @Override
  public int getLiveTables() {
    return tables(Phase.LIVE);
  }

  @Override
  public int getCopyingTables() {
    return tables(Phase.COPYING);
  }

  @Override
  public int getBrokenTables() {
    return tables(Phase.BROKEN);
  }

  @Override
  public long getQuarantinedRows() {
    return logs.values().stream().mapToLong(LogMetrics::deadLetters).sum();
  }

  @Override
  public long getRetries() {
    return retries.get();
  }

  private int tables(Phase phase) {
    return (int) logs.values().stream().mapToLong(log -> log.tables(phase)).sum();
  }

  private int count(Activity activity) {
    return (int) logs.values().stream().filter(log -> log.activity() == activity).count();
  }
}
