/** Takes table snapshots beside the stream, and backfills the changes that were made meanwhile. */
@NullMarked
package io.tailrace.core.source.snapshot;

import org.jspecify.annotations.NullMarked;
