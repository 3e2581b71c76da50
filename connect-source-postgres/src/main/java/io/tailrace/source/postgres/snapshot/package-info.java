/** Reads tables from an exported snapshot, in short ranges of pages. */
@NullMarked
package io.tailrace.source.postgres.snapshot;

import org.jspecify.annotations.NullMarked;
