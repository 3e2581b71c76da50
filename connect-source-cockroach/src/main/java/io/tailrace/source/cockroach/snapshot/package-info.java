/** Reads the chunks of table snapshots. */
@NullMarked
package io.tailrace.source.cockroach.snapshot;

import org.jspecify.annotations.NullMarked;
