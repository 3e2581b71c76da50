package io.tailrace.sink.postgres.debezium.decode;

import io.tailrace.sink.postgres.write.WriteOptions;

/**
 * What the sink's configuration and session mean for events.
 *
 * @param connector the connector's name, under which the target keeps its offsets
 * @param altersTables tables are created and gain columns
 * @param quarantines a record that cannot be applied is set aside
 * @param takesOver events may go into a table that has rows of its own
 */
public record EventOptions(
    String connector,
    WriteOptions write,
    boolean altersTables,
    boolean quarantines,
    boolean takesOver) {}
