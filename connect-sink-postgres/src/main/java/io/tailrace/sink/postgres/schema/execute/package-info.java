/** Runs DDL in the sink's transaction, and records the tables that it touches. */
@NullMarked
package io.tailrace.sink.postgres.schema.execute;

import org.jspecify.annotations.NullMarked;
