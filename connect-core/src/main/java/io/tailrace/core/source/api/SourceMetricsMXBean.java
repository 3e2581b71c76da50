package io.tailrace.core.source.api;

/** A source task's metrics. A position is empty, and a number -1, while it is not known. */
public interface SourceMetricsMXBean {
  /** The latest position that the database is known to have. */
  String getSourcePosition();

  /** The position that was last read back from Connect's offset store. */
  String getDurablePosition();

  /** From the durable position to the source's: bytes of WAL, versions, or nanoseconds. */
  long getLag();

  /** The age of the last transaction that was read, or 0 if nothing follows it. */
  double getLagSeconds();

  /**
   * Whether no snapshot is pending and every change that the source is known to have is durable.
   */
  boolean isCaughtUp();

  /** The history that the database keeps for this connector. */
  long getRetainedBytes();

  long getInserts();

  long getUpdates();

  long getUpserts();

  long getDeletes();

  long getCopiedRows();

  int getFinishedTables();

  int getTablesOwingCopy();

  long getSpoolBytes();

  long getRetries();
}
