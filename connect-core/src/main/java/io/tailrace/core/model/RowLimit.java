package io.tailrace.core.model;

/**
 * The largest row that a worker takes. A row is held whole, and in several forms on its way from a
 * driver to Kafka and from there to the target, so the limit is a share of the heap.
 */
public final class RowLimit {
  private static final int SHARE = 8;
  private static final long MEGABYTE = 1 << 20;

  public static final long BYTES = Runtime.getRuntime().maxMemory() / SHARE;

  private RowLimit() {}

  /** Refuses a row by its size, before it is copied. */
  public static void check(Layout table, long bytes) {
    if (bytes > BYTES) {
      throw exceeded("A row of " + table.label() + " takes " + bytes / MEGABYTE + " MB, which");
    }
  }

  /** One character beyond Latin-1 makes the JVM spend two bytes on each. */
  public static void check(Layout table, String row) {
    if (2L * row.length() > BYTES) {
      check(table, (row.chars().anyMatch(character -> character > 0xFF) ? 2L : 1L) * row.length());
    }
  }

  /**
   * For a failed allocation. A driver makes room for a whole row before anyone can see its size,
   * and when that fails, the heap is as it was.
   */
  public static BrokenTableException outOfMemory(String reading) {
    return exceeded("The worker ran out of memory reading " + reading + ". Most likely a row");
  }

  /** The refusal, as a sentence that begins with the given subject. */
  public static BrokenTableException exceeded(String subject) {
    return new BrokenTableException(
        "%s is beyond this worker's limit of %s MB. Give the worker a heap (-Xmx) of over %s times its largest row, and restart the task; nothing is lost."
            .formatted(subject, BYTES / MEGABYTE, SHARE));
  }
}
