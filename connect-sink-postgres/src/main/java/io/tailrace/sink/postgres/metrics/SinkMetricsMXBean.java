package io.tailrace.sink.postgres.metrics;

import java.util.Map;

/** A sink task's metrics, over all the logs it follows. Rows count once they are committed. */
public interface SinkMetricsMXBean {
  /**
   * The source position that the target has; with several logs, a list of {@code topic=position}.
   */
  String getDurablePosition();

  /** The age of that position by the source's clock, for the log most behind; -1 if unknown. */
  double getLagSeconds();

  /** Whether the target is reachable, has all that has arrived, and has no table out of step. */
  boolean isCaughtUp();

  /** Whether every log has its session on the target. */
  boolean isConnected();

  /** The logs that have a gap, a broken table, a foreign run or a second writer. */
  int getFaults();

  long getInserts();

  long getUpdates();

  long getUpserts();

  long getDeletes();

  long getCopiedRows();

  /** The copies under way, by {@code topic/table}. Each log reads them every few seconds. */
  Map<String, TableCopy> getCopies();

  int getLiveTables();

  int getCopyingTables();

  int getBrokenTables();

  /** The rows and commands that stand in {@code tailrace.dead_letters}. */
  long getQuarantinedRows();

  long getRetries();
}
