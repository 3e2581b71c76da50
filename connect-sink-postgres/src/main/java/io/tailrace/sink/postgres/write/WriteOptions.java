package io.tailrace.sink.postgres.write;

import io.tailrace.sink.postgres.config.Naming;

/**
 * What the sink's configuration means for rows.
 *
 * @param softDeletes deleted rows stay, as tombstones
 */
public record WriteOptions(Naming naming, boolean softDeletes) {}
