package io.tailrace.sink.postgres.metrics;

/**
 * How one table's copy stands, as in {@code tailrace.table_status}. A number is -1 while it is not
 * known.
 *
 * @param waitingFor empty unless it is {@code waiting}
 */
public record TableCopy(
    long rows,
    double percent,
    long rowsPerSecond,
    long secondsLeft,
    boolean waiting,
    String waitingFor) {}
