/** Reads tables in short ranges of pages, and single rows by their keys. */
@NullMarked
package io.tailrace.source.postgres.snapshot;

import org.jspecify.annotations.NullMarked;
