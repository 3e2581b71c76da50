/** Loads the rows of snapshots on other sessions than the log's, and from other partitions. */
@NullMarked
package io.tailrace.sink.postgres.load;

import org.jspecify.annotations.NullMarked;
