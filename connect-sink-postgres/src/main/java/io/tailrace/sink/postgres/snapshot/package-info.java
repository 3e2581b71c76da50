/** Loads snapshots into staging tables, and moves their rows into the live tables. */
@NullMarked
package io.tailrace.sink.postgres.snapshot;

import org.jspecify.annotations.NullMarked;
