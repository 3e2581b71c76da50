package io.tailrace.sink.postgres.write;

import io.tailrace.sink.postgres.schema.Naming;

/**
 * What the sink's configuration and session mean for rows.
 *
 * @param softDeletes deleted rows stay, as tombstones
 * @param replicaRole the session runs with ordinary triggers and foreign keys off
 */
public record WriteOptions(Naming naming, boolean softDeletes, boolean replicaRole) {}
